"""Starts `scanner serve`, and times requests to it."""

import http.client
import json
import re
import subprocess
import time
from contextlib import closing, contextmanager
from itertools import takewhile

from harness import SCANNER


@contextmanager
def served(*arguments):
    """Return a function that makes a request, and returns its seconds and the reply."""
    command = [SCANNER, "serve", *arguments, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            said = "".join(takewhile(lambda line: "Ctrl+C" not in line, server.stderr))
            port, token = re.search(r":(\d+)/", said)[1], said.partition("#token=")[2].strip()
            yield lambda url, body=None: _request(int(port), token, url, body)
        finally:
            server.terminate()


def _request(port, token, url, body):
    headers = {"Authorization": f"Bearer {token}".strip(), "Content-Type": "application/json"}
    start = time.perf_counter()
    with closing(http.client.HTTPConnection("127.0.0.1", port)) as connection:
        connection.request("POST" if body else "GET", url, body and json.dumps(body), headers)
        response = connection.getresponse()
        content, seconds = response.read(), time.perf_counter() - start
    assert response.status == (202 if body else 200), content
    return seconds, json.loads(content)

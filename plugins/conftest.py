"""Fixtures that the tests of several outputs share."""

import http.client
import json
import runpy
import threading
from contextlib import ExitStack, closing, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import pytest

FACETS_FROM_CONTENT = """
    import json

    @attrs.frozen
    class Content(ExtractionMethod):
        reads_content = True

        @hookimpl
        def extract(self, asset, facets):
            return json.loads(asset.read(10**8))
"""


class Archive:
    """A project whose files hold their own facets, as JSON. `set` makes them one item."""

    def __init__(self, project):
        self.project, self.run, self.folder = project, project.run, project.folder
        project.install(FACETS_FROM_CONTENT, extraction_methods={"content": "Content"})

    def put(self, name, **facets):
        return self.project.write(f"data/{name}", json.dumps(facets))

    def remove(self, name):
        (self.folder / "data" / name).unlink()

    def publish_to(self, *outputs, collection="main", **fields):
        workflow = {
            "collection": {"id": collection, **fields},
            "facets": {"extraction_methods": [{"name": "content"}], "aggregation_facets": ["set"]},
        }
        self.project.configure(workflow, outputs=list(outputs), workers=1)

    def back_up(self):
        """Return a function that restores the catalog to what it is now."""
        content = self.project.catalog.read_bytes()
        return lambda: self.project.catalog.write_bytes(content)

    def problem(self, *arguments):
        """Run, expect exit status 1, and give the message on one line."""
        said = self.project.scanner("run", "scanner.yml", *arguments, status=1).stderr
        return " ".join(said.split())


@pytest.fixture
def archive(project):
    return Archive(project)


@pytest.fixture
def other_archive(project, tmp_path):
    """One with a catalog of its own."""
    return Archive(type(project)(tmp_path / "other", project.fork_server))


@pytest.fixture(scope="session")
def opensearch(programs):
    module = runpy.run_path(Path(__file__).parent / "elasticsearch/tests/opensearch_server.py")
    with module["OpenSearch"](programs) as server:
        yield server


class Relay(ThreadingHTTPServer):
    """Stands before a server, notes the requests, and lets a test interfere.

    `handle` takes a request and gives status, headers and body, or None to hang up.
    """

    def __init__(self, upstream, tls=None):
        super().__init__(("127.0.0.1", 0), RelayHandler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.upstream, self.requests, self.handle = urlsplit(upstream), [], self.forward
        self.url = f"http{'s' if tls else ''}://127.0.0.1:{self.server_port}"

    def forward(self, request):
        with closing(http.client.HTTPConnection(self.upstream.netloc)) as connection:
            try:
                connection.request(request.method, request.path, request.body, request.headers)
                reply = connection.getresponse()
                return reply.status, {"content-type": reply.getheader("content-type")}, reply.read()
            except (OSError, http.client.HTTPException):
                return None


class RelayHandler(BaseHTTPRequestHandler):
    def relay(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.pop("content-length", 0)))
        headers.pop("accept-encoding", None)
        request = SimpleNamespace(method=self.command, path=self.path, headers=headers, body=body)
        self.server.requests.append(request)
        if reply := self.server.handle(request):
            status, headers, body = reply
            with suppress(OSError):  # The client may have given up.
                self.send_response(status)
                for name, value in (headers | {"content-length": len(body)}).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

    do_GET = do_POST = do_PUT = do_DELETE = relay

    def log_message(self, *arguments):
        pass


@pytest.fixture
def make_relay():
    with ExitStack() as stack:

        def make(upstream, tls=None):
            relay = stack.enter_context(Relay(upstream, tls))
            threading.Thread(target=relay.serve_forever, args=[0.02]).start()
            stack.callback(relay.shutdown)
            return relay

        yield make

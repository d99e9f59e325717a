"""A small S3 and web server that can misbehave, and a real SeaweedFS. Both are on loopback."""

import copy
import hashlib
import json
import os
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import ExitStack, contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, quote, unquote, urlsplit

import pytest

KEY, SECRET = "test-access-key", "test-secret-key"


def keys_for(endpoint):
    """Return an environment in which no client looks anywhere else for a store or for keys."""
    return {
        "AWS_ENDPOINT_URL": endpoint,
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "NO_PROXY": "127.0.0.1",
    }


class Server(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.objects = {}
        """Bytes by `bucket/key`."""
        self.page_size = 1000
        self.has_ranges = True
        self.longest_range = 1 << 30
        self.headers = {}
        """Replace an object's own. None leaves one out."""
        self.interfere = lambda request: None
        """May give a status, a body and headers to send in place of the right reply."""
        self.requests = []
        self.sent = 0

    def handle_error(self, request, address):
        pass  # Clients hang up on replies that they do not need.


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *arguments):
        pass

    def do_GET(self):
        url = urlsplit(self.path)
        self.name, self.query = unquote(url.path[1:]), dict(parse_qsl(url.query))
        self.server.requests.append(copy.copy(self))
        if reply := self.server.interfere(self):
            self.reply(*reply)
        elif not self.name:
            self.list_buckets()
        elif "list-type" in self.query:
            self.list()
        elif (data := self.server.objects.get(self.name)) is None:
            self.reply(404, b"<Error><Code>NoSuchKey</Code></Error>")
        else:
            self.send_object(data)

    do_HEAD = do_GET

    def send_object(self, data):
        headers = {"ETag": etag(data), "Last-Modified": "Wed, 01 Jan 2020 00:00:00 GMT"}
        headers = {name: text for name, text in (headers | self.server.headers).items() if text}
        if not (self.server.has_ranges and "Range" in self.headers):
            return self.reply(200, data, headers)
        start, last = map(int, self.headers["Range"].removeprefix("bytes=").split("-"))
        if not (part := data[start : last + 1][: self.server.longest_range]):
            return self.reply(416, b"<Error><Code>InvalidRange</Code></Error>")
        headers["Content-Range"] = f"bytes {start}-{start + len(part) - 1}/{len(data)}"
        self.reply(206, part, headers)

    def list_buckets(self):
        names = sorted({path.split("/")[0] for path in self.server.objects})
        if len(names) > self.server.page_size and "max-buckets" not in self.query:
            return self.reply(400, b"<Error><Code>InvalidRequest</Code></Error>")
        start = int(self.query.get("continuation-token", 0))
        end = start + self.server.page_size
        page = "".join(f"<Bucket><Name>{name}</Name></Bucket>" for name in names[start:end])
        token = f"<ContinuationToken>{end}</ContinuationToken>" if names[end:] else ""
        self.reply(200, f"<Result><Buckets>{page}</Buckets>{token}</Result>".encode())

    def list(self):
        prefix, found = self.query.get("prefix", ""), {}
        for path, data in self.server.objects.items():
            if (key := path.removeprefix(f"{self.name}/")) != path and key.startswith(prefix):
                name, slash, _ = key[len(prefix) :].partition("/")
                if slash and "delimiter" in self.query:
                    key = f"{prefix}{name}/"
                    found[key] = f"<CommonPrefixes><Prefix>{quote(key)}</Prefix></CommonPrefixes>"
                else:
                    found[key] = (
                        f"<Contents><Key>{quote(key)}</Key><Size>{len(data)}</Size>"
                        f"<LastModified>2020-01-01T00:00:00.250Z</LastModified>"
                        f"<ETag>{etag(data)}</ETag></Contents>"
                    )
        start = int(self.query.get("continuation-token", 0))
        end = start + self.server.page_size
        page = "".join(found[key] for key in sorted(found)[start:end])
        page += f"<IsTruncated>{str(end < len(found)).lower()}</IsTruncated>"
        page += f"<NextContinuationToken>{end}</NextContinuationToken>"
        self.reply(200, f"<Result><EncodingType>url</EncodingType>{page}</Result>".encode())

    def reply(self, status, body, headers=()):
        self.send_response(status)
        for name, value in ({"Content-Length": len(body)} | dict(headers)).items():
            self.send_header(name, value)
        self.end_headers()
        if self.command == "GET":
            self.server.sent += len(body)
            self.wfile.write(body)


def etag(data):
    return f'"{hashlib.md5(data).hexdigest()}"'


@pytest.fixture
def server(project):
    with Server() as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        project.environment |= keys_for(server.url)
        yield server
        server.shutdown()


def free_ports(count):
    with ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]


@contextmanager
def seaweedfs(programs):
    """Run SeaweedFS, and give a botocore client of it. The benchmarks use this too."""
    import botocore.session
    from botocore.config import Config
    from botocore.exceptions import BotoCoreError, ClientError

    names = [f"{s}.port{g}" for s in ("master", "volume", "filer", "s3") for g in ("", ".grpc")]
    ports = dict(zip(names, free_ports(len(names)), strict=True))
    client = botocore.session.Session().create_client(
        "s3",
        "us-east-1",
        endpoint_url=f"http://127.0.0.1:{ports['s3.port']}",
        aws_access_key_id=KEY,
        aws_secret_access_key=SECRET,
        config=Config(retries={"total_max_attempts": 1}, proxies={}),
    )
    with tempfile.TemporaryDirectory() as folder, open(f"{folder}/log", "wb") as log:
        user = {"name": "test", "actions": ["Admin", "Read", "Write", "List"]}
        user["credentials"] = [{"accessKey": KEY, "secretKey": SECRET}]
        Path(folder, "s3.json").write_text(json.dumps({"identities": [user]}))
        command = [programs / "object-store/bin/weed", "server", "-s3", f"-dir={folder}"]
        command += [f"-{name}={port}" for name, port in ports.items()]
        command += [f"-{name}=127.0.0.1" for name in ("ip", "ip.bind", "s3.ip.bind")]
        command += [f"-{name}.localSocket={folder}/{name}.sock" for name in ("filer", "s3")]
        command += ["-s3.config=s3.json", "-s3.port.iceberg=0", "-master.telemetry=false"]
        command += ["-volume.max=200", "-master.volumeSizeLimitMB=1000", "-volume.minFreeSpace=0"]
        command += ["-master.raftHashicorp", "-master.electionTimeout=1s"]
        with subprocess.Popen(command, cwd=folder, stdout=log, stderr=log) as process:
            try:
                deadline = time.monotonic() + 90
                while True:
                    with suppress(BotoCoreError, ClientError):
                        client.create_bucket(Bucket="ready")
                    with suppress(BotoCoreError, ClientError):
                        client.put_object(Bucket="ready", Key="ready", Body=b"ready")
                        break
                    if process.poll() is not None or time.monotonic() > deadline:
                        raise RuntimeError(Path(log.name).read_text()[-3000:])
                    time.sleep(0.3)
                yield client
            finally:
                process.kill()
                client.close()


class Relay:
    """Passes connections on to a loopback port, delays each request and counts the replies."""

    def __init__(self, port, delay=0.0):
        self._port, self._delay = port, delay
        self._listener = socket.create_server(("127.0.0.1", 0), backlog=256)
        self.url = f"http://127.0.0.1:{self._listener.getsockname()[1]}"
        self.received = self.requests = 0
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                near = self._listener.accept()[0]
                threading.Thread(target=self._join, args=(near,), daemon=True).start()

    def _join(self, near):
        with near, socket.create_connection(("127.0.0.1", self._port)) as far:
            replies = threading.Thread(target=self._pass, args=(far, near, False), daemon=True)
            replies.start()
            self._pass(near, far, True)
            replies.join()

    def _pass(self, source, target, is_request):
        with suppress(OSError):
            target.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 20):
                if is_request:
                    self.requests += 1
                    time.sleep(self._delay)
                else:
                    self.received += len(data)
                target.sendall(data)
        with suppress(OSError):
            target.shutdown(socket.SHUT_RDWR)


@pytest.fixture(scope="session")
def _seaweedfs(programs):
    with seaweedfs(programs) as client:
        yield client


@pytest.fixture
def s3(_seaweedfs, project):
    """A client of the real store. Commands reach it through `s3.relay`."""
    _seaweedfs.relay = relay = Relay(urlsplit(_seaweedfs.meta.endpoint_url).port)
    project.environment |= keys_for(relay.url)
    yield _seaweedfs
    relay.close()

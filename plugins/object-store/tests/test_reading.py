import hashlib
import io
import json
import random
import socket
import threading
import zipfile
from urllib.parse import urlsplit

import pytest

from scanner_core import Entry, TransientError, storage_at, without_credentials

CHECKSUM = {"facets": {"extraction_methods": [{"name": "checksum"}]}}
DATA = random.Random(0).randbytes(3_000_001)


@pytest.fixture
def web(server, monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    server.objects = {"b/data": DATA, "b/empty": b""}
    return lambda name: storage_at(server.url).open(f"{server.url}/b/{name}", None)


def configure(project, source, **config):
    config |= {"inputs": [source | {"workflow": "main"}], "workflows": {"main": CHECKSUM}}
    project.write("scanner.yml", config | {"workers": 1})


def has_checksum(body, data):
    return hashlib.sha256(data).hexdigest() in json.dumps(body["properties"])


@pytest.mark.parametrize("has_ranges", [True, False])
def test_any_seeks_and_reads_give_the_files_bytes(server, web, has_ranges):
    server.has_ranges, chance = has_ranges, random.Random(2)
    with web("data") as file:
        for _ in range(200):
            start, size = chance.randrange(len(DATA) + 9), chance.choice([0, 1, 5000, 200_000])
            assert file.seek(start - len(DATA), 2) == start
            assert file.read(size) == DATA[start : start + size]
        file.seek(0)
        assert file.read() == DATA
    with web("empty") as file:
        assert file.read() == b""


def test_a_header_and_a_footer_cost_a_small_part_of_the_file(server, web):
    with web("data") as file:
        file.read(100)
        file.seek(-100, 2)
        assert file.read() == DATA[-100:]
    assert len(server.requests) == 2
    assert server.sent < 330_000


def test_reading_straight_through_takes_few_requests_and_no_byte_twice(server, web):
    with web("data") as file:
        assert b"".join(iter(lambda: file.read(1000), b"")) == DATA
    assert len(server.requests) <= 5
    assert server.sent == len(DATA)


def test_a_server_may_give_less_of_a_range_than_was_asked_for(server, web):
    server.longest_range = 100_000
    with web("data") as file:
        assert file.read() == DATA


@pytest.mark.parametrize("headers", [{}, {"ETag": None}])
def test_a_file_that_changes_under_a_reader_is_not_read_as_a_mixture(server, web, headers):
    server.headers = headers
    with web("data") as file:
        server.objects["b/data"] = DATA[::-1]
        server.headers = headers and headers | {"Last-Modified": "Thu, 02 Jan 2020 00:00:00 GMT"}
        with pytest.raises(TransientError, match="changed while"):
            file.read()


@pytest.mark.parametrize("kind", ["store", "listing"])
def test_requests_for_different_assets_overlap(project, server, kind):
    server.objects = {f"b/{n}": b"%d" % n for n in range(8)}
    all_there = threading.Barrier(8, timeout=20)
    server.interfere = lambda request: "Range" in request.headers and all_there.wait() < 0
    project.write("list.txt", "\n".join(f"{server.url}/{path}" for path in server.objects))
    listing = {"name": "text_file", "path": "list.txt"}
    configure(project, listing if kind == "listing" else {"name": "object_store", "url": "s3://b"})
    project.run()
    assert all(has_checksum(body, name.encode()) for name, body in project.assets().items())
    assert sum("Range" in each.headers for each in server.requests) == 8


def test_once_a_reader_wants_a_files_end_the_next_ends_are_requested_ahead(server, web):
    server.objects = {f"b/{n}": DATA[n * 50_000 :] for n in range(6)}
    input, uris = storage_at(server.url), [f"{server.url}/{path}" for path in server.objects]
    input.prefetch([(uri, Entry(uri)) for uri in uris])
    all_there = threading.Barrier(5, timeout=20)
    server.interfere = lambda request: (
        request.name != "b/0" and "=0-" not in request.headers["Range"] and all_there.wait() < 0
    )
    for uri in uris:
        with input.open(uri, None) as file:
            file.seek(-70_000, 2)
            assert file.read() == DATA[-70_000:]
    assert len(server.requests) == 12


def test_a_listing_may_name_objects_and_web_files_and_a_missing_one_fails_alone(project, server):
    server.objects = {"b/a": b"1", "b/w": b"2"}
    project.write("list.txt", f"s3://b/a\n{server.url}/b/w\ns3://b/lost\n")
    configure(project, {"name": "text_file", "path": "list.txt"})
    project.run(status=1)
    assert has_checksum(project.assets()["a"], b"1")
    assert has_checksum(project.assets()["w"], b"2")
    assert [(f.uri, "No such object" in f.reason) for f in project.failures()] == [
        ("s3://b/lost", True)
    ]


def test_a_listing_of_addresses_makes_no_request_unless_a_step_reads(project, server):
    project.write("list.txt", f"{server.url}/b/a.nc\ns3://b/c.nc\n")
    assert project.summary("scan", "--listing", "list.txt")["added"] == 2
    assert not server.requests


def hang_up(request):
    request.connection.shutdown(socket.SHUT_RDWR)


@pytest.mark.parametrize("fault", [hang_up, lambda request: (503, b"")])
@pytest.mark.parametrize("scheme", ["s3", "http"])
def test_a_network_fault_keeps_the_last_good_record(project, server, fault, scheme):
    server.objects = {"b/a": b"good"}
    url = "s3://b" if scheme == "s3" else f"{server.url}/b/a"
    configure(project, {"name": "object_store", "url": url})
    project.run()
    server.objects = {"b/a": b"newer"}
    server.interfere = lambda r: r.headers["Range"] not in (None, "bytes=0-0") and fault(r)
    assert project.run(status=1)["failed"] == 1
    assert has_checksum(project.assets()["a"], b"good")
    server.interfere = lambda request: None
    project.run()
    assert has_checksum(project.assets()["a"], b"newer")


def cut_short(request):
    request.close_connection = True
    return 206, b"go", {"Content-Length": 4, "Content-Range": "bytes 0-3/4"}


@pytest.mark.parametrize(
    ("scheme", "fault"),
    [
        ("s3", cut_short),
        ("http", cut_short),
        ("s3", lambda request: (500, b"<Error><Code>InternalError</Code></Error>")),
        ("s3", lambda request: (503, b"<Error><Code>SlowDown</Code></Error>")),
    ],
)
def test_a_request_that_fails_twice_is_made_again(project, server, scheme, fault):
    server.objects, faults = {"b/a": b"good"}, [fault, fault]
    server.interfere = lambda r: (
        r.headers["Range"] not in (None, "bytes=0-0") and faults and faults.pop()(r)
    )
    url = "s3://b" if scheme == "s3" else f"{server.url}/b/a"
    configure(project, {"name": "object_store", "url": url})
    project.run()
    assert has_checksum(project.assets()["a"], b"good")
    assert not faults


def test_an_archived_object_is_listed_and_is_read_once_it_is_restored(project, server):
    archived = b"<Error><Code>InvalidObjectState</Code><Message>storage class</Message></Error>"
    server.objects = {"b/a": b"cold"}
    server.interfere = lambda request: "Range" in request.headers and (403, archived)
    configure(project, {"name": "object_store", "url": "s3://b"})
    project.run(status=1)
    assert project.assets()["a"]["size"] == 4
    assert "storage class" in project.failures()[0].reason
    server.interfere = lambda request: None
    project.run()
    assert has_checksum(project.assets()["a"], b"cold")


def test_an_object_that_expires_at_no_date_is_read(project, server):
    server.objects, server.headers = {"b/a": b"1"}, {"Expires": "0"}
    configure(project, {"name": "object_store", "url": "s3://b/a"})
    project.run()
    assert has_checksum(project.assets()["a"], b"1")


@pytest.mark.parametrize(
    ("header", "time"),
    [
        ("Wednesday, 01-Jan-20 12:00:00 GMT", "2020-01-01T12:00:00Z"),
        ("Wed Jan  1 12:00:00 2020", "2020-01-01T12:00:00Z"),
        ("never", None),
    ],
)
def test_any_form_of_http_date_is_utc_and_a_bad_one_is_left_out(project, server, header, time):
    server.objects, server.headers = {"b/a": b"1"}, {"Last-Modified": header}
    project.environment["TZ"] = "JST-9"
    configure(project, {"name": "object_store", "url": f"{server.url}/b/a"})
    project.run()
    assert project.assets()["a"].get("modified_time") == time


def test_no_credential_reaches_the_catalog_a_record_a_log_or_an_error(project, server):
    server.objects = dict.fromkeys(["b/read", "b/broken", "c/broken", "c/read"], b"1")
    server.interfere = lambda request: "broken" in request.name and hang_up(request)
    host, query = urlsplit(server.url).netloc, "X-Amz-Signature=HUSH1&token=HUSH2"
    urls = [f"http://me:HUSH3@{host}/{path}?{query}" for path in ("b/read", "b/broken")]
    urls += ["s3://b/read", "s3://HUSH8:HUSH/9@b/keyed", f"http://me:HUSH/HUSH@{host}/b/slash"]
    project.write("list.txt", "\n".join(urls))
    keys = {"aws_access_key_id": "HUSH4", "aws_secret_access_key": "HUSH5"}
    store = {"name": "object_store", "url": "s3://c", "endpoint_url": server.url}
    store["session_kwargs"] = keys | {"aws_session_token": "HUSH6"}
    project.environment["AWS_SESSION_TOKEN"] = "HUSH7"
    inputs = [{"name": "text_file", "path": "list.txt"}, store]
    config = {"inputs": [each | {"workflow": "main"} for each in inputs], "workers": 1}
    config |= {"workflows": {"main": CHECKSUM}, "outputs": ["standard_out"]}
    project.write("scanner.yml", config | {"logging": {"level": "DEBUG"}})
    done = project.scanner("run", "scanner.yml", status=1)
    assert len(project.failures()) == 4
    assert any(each.query.get("token") == "HUSH2" for each in server.requests)
    assert "HUSH" not in done.stdout + done.stderr
    assert not any(
        b"HUSH" in file.read_bytes()
        for file in project.folder.glob("scanner.db*")
        if file.is_file()
    )


@pytest.mark.parametrize(
    ("url", "bare"),
    [
        ("https://bob:pa/ss@w@h/x@1.nc", "https://h/x@1.nc"),
        ("https://token@h/x.nc", "https://h/x.nc"),
        ("https://bob:123@h/x.nc", "https://h/x.nc"),
        ("https://h:8080/x@1.nc", None),
        ("https://[::1]:8080/x@1.nc", None),
        ("s3://b/10:30@1.nc", None),
        ("abfss://one@account.example/a.nc", None),
    ],
)
def test_credentials_are_told_from_the_rest_of_an_address(url, bare):
    assert without_credentials(url) == (bare or url)


def test_the_members_of_a_zip_in_a_bucket_are_read_once(project, server):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        archive.writestr("a/data", DATA)
    server.objects = {"b/x.zip": packed.getvalue()}
    configure(project, {"name": "object_store", "url": "s3://b", "expand": "zip"})
    assert project.run()["added"] == 2
    assert project.assets()["data"]["location"] == "s3://b/x.zip!/a/data"
    assert has_checksum(project.assets()["data"], DATA)
    server.requests.clear()
    assert project.run()["unchanged"] == 2
    assert not [each for each in server.requests if each.name == "b/x.zip"]

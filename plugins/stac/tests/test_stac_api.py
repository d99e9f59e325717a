import json
import os
import socket
import subprocess
import sys
import uuid

import httpx
import pytest

from scanner_core.testing import check_contract
from scanner_stac.api import StacApi

pytestmark = pytest.mark.services
# By default the server keeps times in nanoseconds, which reach only from 1970 to 2262.
TIMES = {name: {"type": "date"} for name in ("datetime", "start_datetime", "end_datetime")}


@pytest.fixture(scope="session")
def api(opensearch, programs, tmp_path_factory):
    """A real stac-fastapi-opensearch, installed apart since it pins its own stac-fastapi."""
    home, uv = programs / "stac-fastapi-opensearch", [sys.executable, "-m", "uv", "--quiet"]
    subprocess.run([*uv, "venv", "--allow-existing", "--python", sys.executable, home], check=True)
    package = "stac-fastapi-opensearch[server]==8.0.0"
    subprocess.run([*uv, "pip", "install", "--python", home, package], check=True)
    environment = {
        "PATH": os.environ["PATH"],
        "ES_HOST": "127.0.0.1",
        "ES_PORT": opensearch.url.rpartition(":")[2],
        "ES_USE_SSL": "false",
        "USE_DATETIME_NANOS": "false",
        "STAC_FASTAPI_ES_CUSTOM_MAPPINGS": json.dumps(
            {"properties": {"properties": {"properties": TIMES}}}
        ),
    }
    log = tmp_path_factory.mktemp("api") / "log"
    with socket.create_server(("127.0.0.1", 0)) as listener, log.open("wb") as output:
        url, descriptor = f"http://127.0.0.1:{listener.getsockname()[1]}", listener.fileno()
        command = [home / "bin/uvicorn", "--factory", "stac_fastapi.opensearch.app:create_app"]
        server = subprocess.Popen(
            [*command, "--fd", str(descriptor)],
            env=environment,
            pass_fds=[descriptor],
            stdout=output,
            stderr=output,
        )
    try:
        assert httpx.get(url, timeout=120).is_success, log.read_text()
        yield url
    finally:
        server.kill()
        server.wait()


@pytest.fixture
def name():
    return f"c{uuid.uuid4().hex}"


@pytest.fixture
def search(api, opensearch, name):
    from pystac_client import Client

    def find(collections=(name,), **query):
        httpx.post(f"{opensearch.url}/_refresh").raise_for_status()
        found = Client.open(api).search(collections=collections, **query).items_as_dicts()
        return {item["id"].removeprefix(f"{name}."): item for item in found}

    return find


def output(url, **options):
    return {"name": "stac_api", "url": url} | options


def test_pystac_client_finds_the_items_as_they_change(archive, api, name, search, make_relay):
    archive.put("a", set="a", start_datetime="1850", end_datetime="1900", bbox=[170, 0, -170, 9])
    archive.put("b", set="b", datetime="2020", bbox=[0, 50, 2, 60], model="m")
    archive.put("c", set="c", datetime="2021"), archive.put("fx", set="fx")
    relay = make_relay(api)
    archive.publish_to(output(relay.url), collection=name)
    archive.run()
    assert set(search()) == {"a", "b", "c", "fx"}
    assert set(search(bbox=[-175, 1, -172, 2])) == {"a"}
    assert set(search(datetime="1860/1861")) == {"a", "fx"}
    assert set(search(filter="model = 'm'")) == {"b"}

    archive.remove("a")
    (
        archive.put("b", set="b", datetime="2020", model="n"),
        archive.put("d", set="d", datetime="2022"),
    )
    archive.run()
    found = search()
    assert set(found) == {"b", "c", "d", "fx"}
    assert found["b"]["properties"]["model"] == "n"
    assert found["fx"]["properties"]["start_datetime"] == "2020-01-01T00:00:00Z"

    relay.requests.clear()
    archive.run()
    assert {request.method for request in relay.requests} == {"GET"}

    httpx.delete(f"{api}/collections/{name}").raise_for_status()
    archive.run()
    assert set(search()) == set(found)

    archive.publish_to(output(relay.url, namespace="facets"), collection=f"{name}-2")
    archive.run()
    assert httpx.get(f"{api}/collections/{name}").status_code == 404
    assert len(search([f"{name}-2"])) == 4


def test_the_output_keeps_its_contract(api, search):
    def stored(namespace):
        if namespace == "items":
            return search(["trial"])
        return [httpx.get(f"{api}/collections/trial").json()["id"]]

    check_contract(StacApi(url=api), stored=stored)


def test_a_second_catalog_is_refused_until_it_takes_over(archive, other_archive, api, name, search):
    for each, model in ((archive, "first"), (other_archive, "second")):
        each.put("a", set="a", model=model)
        each.publish_to(output(api), collection=name)
    archive.run()
    assert "--take-over" in other_archive.problem()
    assert search()["a"]["properties"]["model"] == "first"
    other_archive.run("--take-over")
    archive.publish_to(output(api), collection=f"{name}-2")
    archive.run()
    assert search()["a"]["properties"]["model"] == "second"


def test_a_refused_item_is_listed_and_the_others_arrive(archive, api, name, search):
    archive.put("a", set="a", level=1)
    archive.publish_to(output(api), collection=name)
    archive.run()
    archive.put("b", set="b", level="high"), archive.put("c", set="c", level=2)
    assert "refused 1 record" in archive.problem()
    assert [failure.uri for failure in archive.project.failures()] == [f"{name}.b"]
    assert set(search()) == {"a", "c"}


def test_what_a_busy_or_absent_server_missed_arrives_later(archive, api, name, search, make_relay):
    for each in "abc":
        archive.put(each, set=each)
    relay, faults = make_relay(api), [(429, {}, b""), (503, {}, b""), (413, {}, b"")]
    archive.publish_to(output(relay.url, patience=1), collection=name)
    relay.handle = lambda request: None if "/items" in request.path else relay.forward(request)
    assert "cannot reach the server" in archive.problem()
    relay.handle = lambda r: (
        faults.pop() if faults and r.path.endswith("/items") else relay.forward(r)
    )
    archive.run()
    assert (set(search()), faults) == (set("abc"), [])


@pytest.mark.realdata
def test_items_made_from_real_files_load(project, scan_real_data, api, search):
    records = scan_real_data(output(api))
    assert set(search(list(project.records("collections")))) == set(records)

"""A rerun from the page updates an index and a STAC API, or says that it could not."""

import json
from urllib.parse import unquote, urlsplit

import pytest
import requests

pytestmark = pytest.mark.services


@pytest.fixture
def stac_server(make_relay):
    """A STAC API that stores what it is sent, by path."""

    def handle(request):
        path = unquote(urlsplit(request.path).path)
        if request.method == "POST":
            sent = json.loads(request.body)
            new = {f"{path}/{each['id']}": each for each in sent.get("features", [sent])}
            if not new.keys().isdisjoint(stored):
                return 409, {}, b""
            stored.update(new)
            return 201, {}, b""
        if request.method == "PUT":
            stored[path] = json.loads(request.body)
        below = [each for key, each in stored.items() if key.rpartition("/")[0] == path]
        if path.endswith(("/items", "/collections")):
            return 200, {}, json.dumps({"features": below, "collections": below}).encode()
        return (200, {}, json.dumps(stored[path]).encode()) if path in stored else (404, {}, b"")

    relay = make_relay("")
    relay.stored = stored = {"/conformance": {"conformsTo": []}}
    relay.handle = handle
    return relay


@pytest.fixture
def index(opensearch, make_relay):
    yield make_relay(opensearch.url)
    requests.delete(f"{opensearch.url}/page-rerun", timeout=60)


def test_an_output_that_is_down_lags_until_the_next_rerun(
    project, serve, page, expect, index, stac_server
):
    def configure(licence):
        to_index = {"connection_kwargs": {"hosts": [index.url]}, "index": {"name": "page-rerun"}}
        outputs = [
            {"name": "opensearch", "namespace": "items", "patience": 0} | to_index,
            {"name": "stac_api", "url": stac_server.url, "patience": 0},
        ]
        project.configure({"facets": {"defaults": {"licence": licence}}}, outputs=outputs)

    project.write("data/a")
    configure("closed")
    project.run()
    configure("open")
    index.handle = lambda request: (503, {}, b"")
    with serve(project.folder, "scanner.yml") as server:
        page.goto(f"{server.url}?view=workflows&rerun=main#token={server.token}")
        dialog, lagging = (
            page.get_by_role("dialog"),
            page.locator("[aria-label=Outputs] p:has(.bad)"),
        )
        dialog.get_by_role("button", name="Start rerun").click()
        expect(dialog).to_contain_text("finished with failures")
        expect(lagging).to_contain_text("opensearch")
        (item,) = (each for each in stac_server.stored.values() if "properties" in each)
        assert item["properties"]["licence"] == "open"

        index.handle = index.forward
        dialog.get_by_role("button", name="Start rerun").click()
        expect(dialog).to_contain_text("The rerun of main finished.")
        expect(lagging).to_have_count(0)
    requests.post(f"{index.url}/page-rerun/_refresh", timeout=60)
    (hit,) = requests.get(f"{index.url}/page-rerun/_search", timeout=60).json()["hits"]["hits"]
    assert hit["_source"]["properties"]["licence"] == "open"

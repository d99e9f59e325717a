"""Against a server that does only what the Transaction extensions say."""

import json
from urllib.parse import parse_qs, unquote

import pytest


@pytest.fixture
def server(make_relay):
    """With `queues` set it answers every POST with 202, and drops those that conflict."""
    relay = make_relay("")
    relay.stored, relay.queues, relay.counts = {"/conformance": {"conformsTo": []}}, False, True

    def page(path, query):
        """Two to a page, as few servers would."""
        found = [each for key, each in relay.stored.items() if key.rpartition("/")[0] == path]
        start = int(parse_qs(query).get("start", [0])[0])
        links = [{"rel": "next", "href": f"{relay.url}{path}?start={start + 2}"}]
        return {
            "features" if path.endswith("/items") else "collections": found[start : start + 2],
            "links": links if found[start + 2 :] else [],
        } | ({"numberMatched": len(found)} if relay.counts else {})

    def handle(request):
        path, _, query = request.path.partition("?")
        path, stored = unquote(path), relay.stored
        if request.method == "POST":
            sent = json.loads(request.body)
            new = {f"{path}/{each['id']}": each for each in sent.get("features", [sent])}
            if is_new := new.keys().isdisjoint(stored):
                stored.update(new)
            return 202 if relay.queues else 201 if is_new else 409, {}, b""
        if request.method == "DELETE":
            relay.stored = {k: v for k, v in stored.items() if not f"{k}/".startswith(f"{path}/")}
        if request.method == "PUT" and path in stored:
            stored[path] = json.loads(request.body)
        if query:
            return 200, {}, json.dumps(page(path, query)).encode()
        return (200, {}, json.dumps(stored[path]).encode()) if path in stored else (404, {}, b"")

    relay.handle = handle
    relay.models = lambda: {
        each["id"]: each.get("properties", {}).get("model")
        for each in list(relay.stored.values())
        if "id" in each
    }
    return relay


@pytest.mark.parametrize("queues", [False, True])
def test_changes_reach_a_server_whether_or_not_it_queues_them(archive, server, queues):
    server.queues = queues
    for model in ("old", "new"):
        archive.put("a", set="a", model=model), archive.put("b", set="b", model=model)
        archive.publish_to({"name": "stac_api", "url": server.url}, title=model)
        archive.run()
        items = [server.stored[f"/collections/main/items/main.{name}"] for name in "ab"]
        assert [each["properties"]["model"] for each in items] == [model] * 2
        assert server.stored["/collections/main"]["title"] == model


def test_a_collection_id_with_a_slash_is_refused_and_never_asked_for(archive, server):
    server.stored["/collections/theirs/items"] = {"features": []}
    archive.put("a", set="a")
    archive.publish_to({"name": "stac_api", "url": server.url}, collection="theirs/items")
    assert "a collection id with a slash has no address" in archive.problem()
    assert [each.path for each in server.requests] == ["/conformance"]


@pytest.fixture
def published(archive, server):
    for name in "abc":
        archive.put(name, set=name, model="old")
    archive.publish_to({"name": "stac_api", "url": server.url, "patience": 0})
    archive.run()
    return server.models()


@pytest.mark.parametrize("counts", [True, False])
def test_a_deleted_item_comes_back_and_anothers_item_stays(archive, server, published, counts):
    server.counts = counts
    server.stored["/collections/main/items/theirs"] = {"id": "theirs", "properties": {}}
    archive.run()
    del server.stored["/collections/main/items/main.c"]
    archive.run()
    assert server.models() == published | {"theirs": None}
    server.requests.clear()
    archive.run()
    assert {request.method for request in server.requests} == {"GET"}
    assert not counts or len(server.requests) == 4


def test_a_restored_server_is_brought_up_to_date(archive, server, published):
    backup = dict(server.stored)
    archive.remove("a"), archive.put("b", set="b", model="new"), archive.put("d", set="d")
    archive.run()
    expected, server.stored = server.models(), backup
    archive.run()
    assert server.models() == expected != published


@pytest.mark.parametrize("collection", ["main", "second"])
def test_a_restored_catalog_deletes_what_it_never_knew(archive, server, published, collection):
    restore, config = archive.back_up(), (archive.folder / "scanner.yml").read_text()
    archive.put("d", set="d")
    archive.project.write("scanner.yml", config.replace("id: main", f"id: {collection}"))
    archive.run()
    assert f"{collection}.d" in server.models()
    restore(), archive.remove("d"), archive.project.write("scanner.yml", config)
    archive.run()
    assert server.models() == published


def test_a_server_under_a_new_address_loses_what_was_removed(archive, server, published):
    config = (archive.folder / "scanner.yml").read_text()
    archive.project.write("scanner.yml", config.replace("127.0.0.1", "localhost"))
    assert "127.0.0.1" in config
    archive.remove("a")
    archive.run()
    assert published.keys() - server.models().keys() == {"main.a"}


def test_a_repair_that_is_cut_off_again_and_again_is_finished_later(archive, server, published):
    backup, handle = dict(server.stored), server.handle
    archive.remove("a"), archive.put("b", set="b", model="new")
    archive.run()
    expected, server.stored = server.models(), backup
    for last in ("/collections/main/items", "/collections/main/items/main.a"):
        server.handle = lambda r, last=last: None if r.path == last else handle(r)
        assert "cannot reach the server" in archive.problem()
    server.handle = handle
    archive.run()
    assert server.models() == expected

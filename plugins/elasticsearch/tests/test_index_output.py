import itertools
import json
import ssl
import time

import pytest
import trustme

from scanner_core import load_config
from scanner_core.testing import check_contract

pytestmark = pytest.mark.services
JSON = {"content-type": "application/json", "x-elastic-product": "Elasticsearch"}


def facet(term):
    return {"term": {"_scanner.facets": term}}


def during(start, end):
    return {"range": {"_scanner.start": {"lte": end}}}, {"range": {"_scanner.end": {"gte": start}}}


def meeting(west, south, east, north):
    shape = {"type": "envelope", "coordinates": [[west, north], [east, south]]}
    return {"geo_shape": {"_scanner.box": {"shape": shape}}}


def fill(archive, count=6):
    for number in range(count):
        archive.put(f"{number}.nc", set=f"s{number // 2}", number=number)


def test_the_output_keeps_its_contract(each_index):
    def stored(namespace):
        return each_index.bodies({"term": {"_scanner.namespace": namespace}})

    check_contract(
        load_config({"inputs": [], "outputs": [each_index.plugin()]}).outputs[0].output,
        stored=stored,
    )


def test_the_index_follows_adds_edits_and_deletes(archive, each_index):
    fill(archive)
    archive.publish_to(each_index.plugin())
    archive.run()
    each_index.assert_equals_export(archive)

    archive.remove("0.nc"), archive.remove("1.nc")
    archive.put("2.nc", set="s9"), archive.put("new.nc", set="s2")
    archive.run()
    each_index.assert_equals_export(archive)
    assert each_index.names() == ["2.nc", "3.nc", "4.nc", "5.nc", "new.nc"]

    each_index.relay.requests.clear()
    archive.run()
    assert each_index.relay.requests
    assert each_index.bulk_requests() == []


def test_after_the_server_is_killed_in_mid_run_the_next_run_makes_the_index_equal_the_export(
    archive, index
):
    fill(archive, 60)
    archive.publish_to(index.plugin(batch_size="3kB", patience=0.3))
    archive.run()
    for number in range(20):
        archive.remove(f"{number}.nc")
        archive.put(f"{number + 20}.nc", set="edited")
        archive.put(f"{number + 60}.nc", set=f"added{number}")

    def die_at_the_fifth(request):
        if len(index.bulk_requests()) < 5:
            return index.relay.forward(request)
        if index.server:
            index.server.kill()
        return None

    index.relay.requests.clear()
    index.on_bulk(die_at_the_fifth)
    try:
        assert "cannot reach the server" in archive.problem()
    finally:
        if index.server:
            index.server.kill()
            index.server.start()
    index.on_bulk(index.relay.forward)
    archive.remove("79.nc")
    archive.run()
    exported = [
        json.loads(line)
        for namespace in ("assets", "items", "collections")
        for line in archive.project.scanner("export", "--namespace", namespace).stdout.splitlines()
    ]
    assert index.bodies() == {record["id"]: record["body"] for record in exported}
    assert len(index.names()) == 59


def test_queries_by_facet_time_and_box_find_the_right_records(archive, each_index):
    index = each_index
    archive.put("old", set="a", start_datetime="0850", end_datetime="0851", bbox=[-10, 50, 2, 60])
    archive.put("pacific", set="b", datetime="2300-06-01", bbox=[170, -5, -170, 5], tags=["x", "y"])
    archive.put("globe", set="c", bbox=[-180, -90, 180, 90], variables=[{"name": "tas"}], ok=True)
    archive.put("station", set="d", bbox=[20, 10, 20, 10], level=850)
    archive.put("ever", set="f", start_datetime="0001", end_datetime="9999")
    archive.put("line", set="e", bbox=[30, 0, 30, 9])
    archive.publish_to(index.plugin())
    archive.run()
    assert index.names(facet("tags=y")) == ["pacific"]
    assert index.names(facet("variables.name=tas"), facet("ok=true")) == ["globe"]
    assert index.names(facet("level=850")) == ["station"]
    assert index.names(*during("0851-12-31", "1000-01-01")) == ["ever", "old"]
    assert index.names(*during("2300-01-01", "2301-01-01")) == ["ever", "pacific"]
    assert index.names(meeting(-175, 0, -172, 1)) == ["globe", "pacific"]
    assert index.names(meeting(0, 0, 1, 55)) == ["globe", "old"]
    assert index.names(meeting(19, 5, 31, 11)) == ["globe", "line", "station"]
    both = {"bool": {"filter": [facet("set=b"), meeting(179, 0, -179, 1), *during("2300", "2301")]}}
    assert {"main", "main.b"} < set(index.bodies(both))


def test_boxes_of_every_thinness_and_at_every_edge_are_indexed(archive, index):
    arcs = [
        (-180, 180),
        (-180, -180),
        (180, 180),
        (5, 5 + 1e-9),
        (179.9999999, -180 + 1e-9),
        (1, 0),
    ]
    bands = [(-90, 90), (90, 90), (-90, -90), (0, 0), (7, 7 + 1e-6)]
    for number, ((west, east), (south, north)) in enumerate(itertools.product(arcs, bands)):
        archive.put(f"{number}", bbox=[west, south, east, north])
    archive.publish_to(index.plugin(namespace="assets"))
    archive.run()
    assert len(index.names(meeting(-180, -90, 180, 90))) == 30
    assert index.names(meeting(60, -1, 61, 1)) == ["0", "25", "28", "3"]


def test_any_facets_are_stored_and_found_and_the_mapping_does_not_grow(archive, index):
    archive.put("first", set="a")
    archive.publish_to(index.plugin())
    archive.run()
    mapping = index.call("GET", "/_mapping")
    archive.put("many", set="b", **{f"facet{number}": "v" for number in range(3000)})
    archive.put("date", set="c", when="2020-01-01", a="1", long="é" * 40_000, **{"": "", ".": "."})
    archive.put("word", set="d", when="soon", **{"a.b": '=1+1 "x"\n'})
    archive.run()
    index.assert_equals_export(archive)
    assert index.call("GET", "/_mapping") == mapping
    for term, name in {
        "facet2999=v": "many",
        "when=2020-01-01": "date",
        "a=1": "date",
        "when=soon": "word",
        'a.b==1+1 "x"\n': "word",
    }.items():
        assert index.names(facet(term)) == [name]


@pytest.mark.parametrize("loss", ["deleted", "made anew", "emptied"])
def test_an_index_that_lost_its_documents_is_filled_again(archive, index, loss):
    fill(archive)
    archive.publish_to(index.plugin())
    archive.run()
    if loss == "emptied":
        index.call("POST", "/_delete_by_query", {"query": facet("set=s1")})
    else:
        index.drop()
    if loss == "made anew":
        index.call("PUT")
    archive.run()
    index.assert_equals_export(archive)
    assert index.names(facet("set=s1")) == ["2.nc", "3.nc"]


def test_a_second_catalog_is_refused_until_it_takes_over(archive, other_archive, index):
    archive.put("a", set="shared"), archive.put("b", set="own")
    other_archive.put("c", set="shared")
    for each in (archive, other_archive):
        each.publish_to(index.plugin())
    archive.run()
    problem = other_archive.problem()
    assert "share one `catalog:`" in problem
    assert "--take-over" in problem
    index.assert_equals_export(archive)
    other_archive.run("--take-over")
    assert index.bodies()["main.shared"] == other_archive.project.records("items")["main.shared"]


def test_only_documents_that_this_catalog_wrote_are_deleted(archive, other_archive, index):
    fill(archive)
    archive.publish_to(index.plugin(namespace="facets"))
    other_archive.put("c", set="s0")
    other_archive.publish_to(index.plugin(namespace="facets"), collection="second")
    archive.run(), other_archive.run()
    index.call("PUT", "/_doc/main.s0", {"rewritten": "by hand"})
    for number in range(4):
        archive.remove(f"{number}.nc")
    archive.run()
    assert set(index.bodies()) == {"main.s0", "main.s2", "second.s0"}


def test_busy_entries_are_sent_again_after_a_pause(archive, index):
    times = []

    def take_one_at_first(request):
        lines = request.body.splitlines(keepends=True)
        times.append(time.monotonic())
        if len(times) > 3:
            return index.relay.forward(request)
        request.body = b"".join(lines[:2])
        items = json.loads(index.relay.forward(request)[2])["items"]
        busy = {"status": 429, "error": {"type": "es_rejected_execution_exception"}}
        items += [{"index": busy}] * (len(lines) // 2 - 1)
        return 200, JSON, json.dumps({"errors": True, "items": items}).encode()

    fill(archive)
    index.on_bulk(take_one_at_first)
    archive.publish_to(index.plugin(namespace="assets"))
    archive.run()
    index.assert_equals_export(archive, ["assets"])
    assert times[3] - times[2] >= 0.4
    assert index.bulk_requests()[3].body.count(b"\n") == 2 * 3


def test_a_lasting_refusal_is_listed_and_tried_again(archive, index):
    archive.put("good", set="a", level=1), archive.put("bad", set="b", level="high")
    mapping = "properties:\n  properties:\n    properties: {level: {type: long}}\n"
    archive.project.write("mapping.yml", mapping)
    archive.publish_to(index.plugin(namespace="items", index={"mapping": "mapping.yml"}))
    for _ in range(2):
        assert "refused 1 record" in archive.problem()
        (failure,) = archive.project.failures()
        assert failure.uri == "main.b"
        assert "properties.level" in failure.reason
    assert set(index.bodies(facet("level=1"))) == {"main.a"}
    archive.put("bad", set="b", level=2)
    archive.run()
    assert archive.project.failures() == []
    index.assert_equals_export(archive, ["items"])


def test_requests_that_are_too_large_get_smaller(archive, each_index):
    index = each_index
    fill(archive, 20)
    archive.put("huge", set="h", text="x" * 5000)
    too_large = 413, {"content-type": "text/html"}, b"<html>Too large</html>"
    index.on_bulk(lambda r: too_large if len(r.body) > 3000 else index.relay.forward(r))
    archive.publish_to(index.plugin(namespace="assets"))
    archive.problem()
    assert ["413" in failure.reason for failure in archive.project.failures()] == [True]
    assert len(index.names()) == 20


def test_a_time_out_and_a_busy_server_are_waited_for(archive, each_index):
    index = each_index

    def stall_then_refuse(request):
        if len(index.bulk_requests()) == 1:
            return time.sleep(2.2)
        return (
            (503, JSON, b"{}") if len(index.bulk_requests()) == 2 else index.relay.forward(request)
        )

    for number in range(6):
        archive.put(f"{number}.nc", text="x" * 20_000)
    index.call("PUT")
    index.on_bulk(stall_then_refuse)
    archive.publish_to(index.plugin(namespace="assets", connection_kwargs={"timeout": 2}))
    archive.run()
    index.assert_equals_export(archive, ["assets"])
    first, second, *_ = index.bulk_requests()
    assert len(second.body) <= len(first.body) / 2


@pytest.mark.filterwarnings("ignore::pytest.PytestUnhandledThreadExceptionWarning")
def test_asset_scanners_form_works_and_certificates_are_verified_by_default(archive, each_index):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(archive.folder / "ca.pem")
    relay = each_index.new_relay(tls)
    archive.project.environment["API_KEY"] = "very-secret"
    host = f"127.0.0.1:{relay.server_port}"
    connection = {"hosts": [host], "headers": {"x-api-key": "${env.API_KEY}"}, "use_ssl": True}
    fill(archive)

    def publish_with(**more):
        archive.publish_to(
            each_index.plugin(namespace="facets", connection_kwargs=connection | more)
        )

    publish_with()
    assert "certificate is not trusted" in archive.problem()
    assert relay.requests == []
    publish_with(verify_certs=False, ssl_show_warn=False)
    assert "Warning" not in archive.project.scanner("run", "scanner.yml").stderr
    each_index.assert_equals_export(archive, ["items"])
    assert {request.headers["x-api-key"] for request in relay.requests} == {"very-secret"}
    publish_with(ca_certs="ca.pem")
    archive.run()
    assert b"very-secret" not in archive.project.catalog.read_bytes()


def test_the_wrong_product_is_named(archive, opensearch):
    fill(archive)
    connection = {"hosts": [opensearch.url]}
    archive.publish_to(
        {"name": "elasticsearch", "connection_kwargs": connection, "index": {"name": "x"}}
    )
    assert "`name: opensearch`" in archive.problem()


def test_an_id_that_is_too_long_is_refused_alone(archive, index):
    archive.put("a.nc", set="a")
    archive.publish_to(index.plugin(), collection="c" * 600)
    archive.problem()
    assert "no id of over 512 bytes" in archive.project.scanner("failures").stdout
    assert "a.nc" in [body.get("filename") for body in index.bodies().values()]
    archive.publish_to(index.plugin())
    archive.run()
    index.assert_equals_export(archive, ["assets", "items", "collections"])


def test_an_index_under_a_new_address_loses_what_was_removed(archive, index):
    fill(archive)
    archive.publish_to(index.plugin())
    archive.run()
    config = (archive.folder / "scanner.yml").read_text()
    assert "127.0.0.1" in config
    archive.project.write("scanner.yml", config.replace("127.0.0.1", "localhost"))
    archive.remove("0.nc")
    archive.run()
    index.assert_equals_export(archive)


@pytest.mark.parametrize("restored", ["index", "catalog"])
def test_after_a_restore_the_index_equals_the_catalog(archive, index, restored):
    fill(archive)
    archive.publish_to(index.plugin(patience=0))
    archive.run()
    restore, hits = archive.back_up(), index.call("GET", "/_search?size=99")["hits"]["hits"]
    archive.remove("0.nc"), archive.put("new.nc", set="s0"), archive.put("2.nc", set="s1")
    archive.run()
    if restored == "index":  # It keeps its UUID and its count.
        index.call("POST", "/_delete_by_query?refresh", {"query": {"match_all": {}}})
        for hit in hits:
            index.call("PUT", f"/_doc/{hit['_id']}", hit["_source"])
    else:
        restore(), archive.remove("new.nc")
    index.call("PUT", "/_doc/theirs", {})
    forward = index.relay.forward
    index.relay.handle = lambda r: None if "_delete_by_query" in r.path else forward(r)
    assert "cannot reach the server" in archive.problem()
    index.relay.handle = forward
    index.relay.requests.clear()
    archive.run(), archive.run()
    assert index.bulk_requests() == []
    index.call("DELETE", "/_doc/theirs?refresh")
    index.assert_equals_export(archive)


def test_the_text_of_documents_is_sent_only_when_asked(project, index):
    pytest.importorskip("scanner_documents")
    for name in ("a", "b", "c"):
        project.write(f"data/{name}.txt", f"Moraine of glacier {name}")
    query = {"match_phrase": {"_scanner.text": "moraine of glacier b"}}
    for is_asked in (False, True, False):
        output = index.plugin(text=is_asked, exclude=["sha1"], batch_size=600)
        project.configure({"indexers": ["documents"]}, outputs=[output], workers=1)
        project.run()
        kinds = sorted(body["type"] for body in index.bodies(query).values())
        assert kinds == (["asset", "item"] if is_asked else [])
        assert len(index.bodies()) == 7

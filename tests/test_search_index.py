"""The index is built piece by piece, and several catalogs are searched as one."""

import json
import random
from itertools import islice

import pytest

from scanner_builtins.search import Query, QueryError, open_catalogs, open_search
from scanner_core import Catalog, load_config, run

ODD_NAMES = ["a.b", 'q"uote', "back\\slash", "é", "type", "properties", "eo:cloud"]
QUERIES = [
    Query(facets={"site": "s3"}),
    Query(facets={"site": ["s3", "s4"], "tags": "x"}),
    Query(facets={"level": "7"}),
    Query(facets={"serial": "n150"}),
    Query(facets={"nested.kind": "p", "site": "s1"}),
    Query(facets={"site": "s5"}, time="1930/1990", bbox=[-120, -90, 90, 90]),
    Query(facets={"site": "s2"}, where="NOT level > 12 OR tags IS NULL"),
    Query(facets={"site": "s6"}, text="N1"),
    Query(where="site = 's7' AND level > 2"),
    Query(where="site = 's7' OR level = 2"),
    *(Query(facets={name: "yes"}) for name in ODD_NAMES),
]


def catalog_of(project, name, rows, **config):
    project.write(f"{name}.jsonl", "\n".join(map(json.dumps, rows)))
    workflow = {"facets": {"aggregation_facets": ["site"], "search_facets": ["level"]}}
    source = {"name": "read_json_lines", "path": f"{name}.jsonl", "workflow": "main"}
    config |= {"inputs": [source], "workflows": {"main": workflow}, "workers": 1}
    loaded = load_config(project.write(f"{name}.yml", config))
    run(loaded, allow_deletions=True)
    return loaded.catalog


def random_rows(chance):
    """The item of the site s0 has too many values of `serial` to hold."""
    for number in range(400):
        west, year = chance.randint(-170, 100), chance.randint(1900, 2000)
        facets = {
            "level": chance.randint(0, 12),
            "tags": chance.sample("xyz", 2),
            "nested": [{"kind": chance.choice("pq")}],
            "bbox": [west, 0, west + 10, number % 50],
            "datetime": f"{year}-06-01",
            chance.choice(ODD_NAMES): "yes",
        }
        site = "s0" if number < 160 else f"s{number % 20}"
        kept = {name: value for name, value in facets.items() if chance.random() < 0.8}
        yield kept | {"location": f"/d/{number}", "site": site, "serial": f"n{number}"}


def answers(search, query):
    matches, paged, after = search.find(query), [], ()
    while page := list(islice(search.records(matches, ["-level"], after), 23)):
        paged += page
        after = search.place(page[-1], ["-level"])
    return paged, search.counts(matches, "tags"), search.time_range(matches)


def ids(catalogs, namespace="items", sort=(), **query):
    with open_search(catalogs, namespace) as search:
        records = search.records(search.find(Query(**query)), sort)
        return [record.body.get("location", record.id) for record in records]


def delete_indexes(project):
    for path in project.folder.glob("*.d/search-*"):
        path.unlink()


@pytest.mark.parametrize("namespace", ["items", "assets"])
def test_an_answer_does_not_depend_on_what_was_searched_before(project, namespace):
    chance = random.Random(3)
    catalog = catalog_of(project, "all", random_rows(chance))
    with open_search(catalog, namespace) as search:
        search.facets()
        expected = [answers(search, query) for query in QUERIES]
    assert [query for query, each in zip(QUERIES, expected, strict=True) if not each[0]] == []
    for at in chance.choices(range(len(QUERIES)), k=20) + list(range(len(QUERIES))):
        if chance.random() < 0.5:
            delete_indexes(project)
        with open_search(catalog, namespace) as search:
            if chance.random() < 0.2:
                with pytest.raises(QueryError, match=r"Did you mean 'nested\.kind'"):
                    search.field("nestde.kind")
            assert answers(search, QUERIES[at]) == expected[at], QUERIES[at]


@pytest.mark.parametrize("namespace", ["items", "assets"])
def test_each_field_is_the_same_when_it_is_indexed_alone(project, namespace):
    catalog = catalog_of(project, "all", random_rows(random.Random(5)))
    with open_search(catalog, namespace) as search:
        expected = {name: search.counts(search.find(), name) for name in search.facets()}
    for name, counts in expected.items():
        delete_indexes(project)
        with open_search(catalog, namespace) as search:
            value = min(counts, key=counts.get)
            assert len(search.find(Query(facets={name: str(value)}))) == counts[value], name
            assert search.counts(search.find(), name) == counts, name


@pytest.mark.parametrize("namespace", ["items", "assets"])
def test_a_split_catalog_answers_as_the_whole_does(project, namespace):
    rows = list(random_rows(random.Random(4)))
    whole = catalog_of(project, "all", rows)
    parts = [
        catalog_of(project, f"part{n}", [row for row in rows if int(row["site"][1:]) % 3 == n])
        for n in range(3)
    ]
    with open_search(whole, namespace) as one, open_search(parts, namespace) as many:
        for query in [*QUERIES, Query()]:
            assert answers(many, query) == answers(one, query), query
        assert many.facets() == one.facets()
    with Catalog(whole) as one, open_catalogs(parts) as many:
        assert list(many.records(namespace)) == list(one.records(namespace))
        assert many.get("collections", "main").body == one.get("collections", "main").body
        assert list(many.items_of("main")) == list(one.items_of("main"))


def test_the_first_catalog_wins_an_id_that_two_have(project):
    def row(location, site, level):
        return {"location": location, "site": site, "level": level}

    a = catalog_of(project, "a", [row("/1", "x", 1)], public_urls={"/": "https://a.example/"})
    rows = [row("/1", "x", 2), row("/2", "x", 3), *(row(f"/z{n}", f"z{n}", 4) for n in range(9))]
    b = catalog_of(project, "b", rows)
    assert ids([a, b, a], "assets", facets={"site": "x"}) == ["/1", "/2"]
    assert ids([a, b], "assets", facets={"level": "3"}) == ["/2"]
    assert ids([a, b], "assets", facets={"level": "2"}) == ids([a, b], facets={"level": "3"}) == []
    assert ids([b, a], facets={"level": "3"}) == ["main.x"]
    assert ids([a, b], "collections", where="item_count = 10") == ["main"]
    with open_catalogs([a, b]) as catalogs:
        assert len(list(catalogs.assets_of("main.x"))) == 1
        shown = [catalogs.as_published({"location": each})["location"] for each in ("/1", "/2")]
        assert shown == ["https://a.example/1", "/2"]

    exported = project.scanner("export", "a.yml", "b.yml")
    found = project.scanner("search", "--catalog", a, "--catalog", b, "--json")
    assert found.stdout == exported.stdout
    assert len(found.stdout.splitlines()) == 10
    assert "left out 1 item whose id" in found.stderr == exported.stderr

    catalog_of(project, "a", [row("/3", "y", 1)])
    assert ids([a, b], facets={"level": "3"}) == ["main.x"]
    assert ids([a, b], "collections", where="item_count = 11") == ["main"]


def test_an_open_search_can_index_more_after_the_catalog_has_moved_on(project):
    rows = [{"location": f"/{n}", "site": f"s{n}", "level": n} for n in range(20)]
    catalog = catalog_of(project, "all", rows)
    with open_search(catalog, "assets") as old:
        catalog_of(project, "all", [row | {"level": 100} for row in rows[1:]])
        assert len(ids(catalog, facets={"level": "100"})) == 19
        assert len(old.find(Query(facets={"level": "0"}))) == 1
        assert len(old.find(Query(where="level < 100"))) == 20
    assert ids(catalog, "assets", where="level < 100") == []


def test_assets_are_found_whatever_their_aggregator_puts_in_items(project):
    source = """
        @attrs.frozen
        class First(Aggregator):
            hooks_version = 1
            @hookimpl
            def key(self, body, grouping):
                return body["item_id"]
            @hookimpl
            def aggregate(self, bodies, grouping):
                first = next(bodies)
                yield first["item_id"], first | {"type": "item"}
    """
    project.install(source, aggregators={"first": "First"})
    rows = [{"location": f"/{n:02}", "site": f"s{n // 2}", "level": n} for n in range(40)]
    project.write("rows.jsonl", "\n".join(map(json.dumps, rows)))
    workflow = {"facets": {"aggregation_facets": ["site"]}, "aggregator": "first"}
    project.configure(workflow, {"name": "read_json_lines", "path": "rows.jsonl"}, workers=1)
    project.run()
    assert ids(project.catalog, "assets", facets={"level": "13"}) == ["/13"]


def test_long_texts_are_searched_to_their_ends(project):
    texts = [f"{'words ' * 10_000}end{n:03}" for n in range(30)]
    rows = [{"location": f"/{n}", "site": "s", "note": text} for n, text in enumerate(texts)]
    catalog = catalog_of(project, "all", rows)
    assert ids(catalog, "assets", facets={"note": texts[7]}) == ["/7"]
    assert ids(catalog, "assets", where="note LIKE '%end008'") == ["/8"]
    assert ids(catalog, "assets", text="END009") == ["/9"]
    with open_search(catalog, "assets") as search:
        assert search.counts(search.find(Query(text="end010")), "note") == {texts[10]: 1}


def test_numbers_compare_and_sort_as_numbers(project):
    levels = {"a": 100, "b": 9, "c": 20.5, "d": -3}
    rows = [{"location": f"/{n}", "site": n, "level": level} for n, level in levels.items()]
    catalog = catalog_of(project, "all", rows)
    assert ids(catalog, "assets", ["level"]) == ["/d", "/b", "/c", "/a"]
    assert ids(catalog, sort=["-level"], where="level > '10'") == ["main.a", "main.c"]
    assert ids(catalog, facets={"level": ["1e2", "20.50"]}) == ["main.a", "main.c"]


def test_a_collection_is_found_by_any_number_in_a_summarised_range(project, monkeypatch):
    from scanner_builtins.aggregators.collections import Collections

    aggregate = Collections.aggregate

    def with_ranges(self, bodies, grouping):
        for id, body in aggregate(self, bodies, grouping):
            levels = body["summaries"]["level"]
            body["summaries"]["level"] = {"minimum": min(levels), "maximum": max(levels)}
            yield id, body

    monkeypatch.setattr(Collections, "aggregate", with_ranges)
    a, b = (
        catalog_of(project, name, [{"location": f"/{n}", "site": name, "level": n} for n in levels])
        for name, levels in {"a": (9, 30), "b": (20, 100)}.items()
    )
    for where, in_a, in_both in [
        ("level = 15", True, True),
        ("level BETWEEN 40 AND 50", False, True),
        ("level IN (5, 31)", False, True),
        ("level > 100 OR level < 9", False, False),
    ]:
        assert bool(ids(a, "collections", where=where)) == in_a, where
        assert bool(ids([a, b], "collections", where=where)) == in_both, where
    assert ids(a, "collections", facets={"level": "10"}) == ["main"]


def test_an_index_catches_up_without_reading_every_number(project, monkeypatch):
    rows = [{"location": f"/d/{n}", "site": f"s{n % 3}", "note": f"word{n}x"} for n in range(9)]
    catalog = catalog_of(project, "a", rows)
    assert (ids(catalog, "assets", text="rd1x"), len(ids(catalog))) == (["/d/1"], 3)
    catalog_of(project, "a", [*rows[2:], rows[1] | {"note": "other"}, {"location": "/word"}])
    monkeypatch.delattr(Catalog, "numbers")
    assert ids(catalog, "assets", text="word") == [*(f"/d/{n}" for n in range(2, 9)), "/word"]
    assert len(ids(catalog)) == 4

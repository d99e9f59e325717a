"""Items and searches where names clash, values are many, or a range has no end."""

import json
import os

import pytest

from scanner_builtins.aggregators.items import Items
from scanner_builtins.search import Query, open_search
from scanner_core import Grouping, load_config, run


def scan(project, *rows):
    lines = [
        json.dumps({"location": f"/d/{n}", "set": "a", "size": 1} | row)
        for n, row in enumerate(rows)
    ]
    project.write("rows.jsonl", "\n".join(lines))
    source = {"name": "read_json_lines", "path": "rows.jsonl"}
    run(load_config(project.configure({"facets": {"aggregation_facets": ["set"]}}, source)))


def found(project, namespace="items", sort=(), **query):
    with open_search(project.catalog, namespace) as search:
        records = search.records(search.find(Query(**query)), sort)
        return [each.body.get("location", each.id) for each in records]


def test_a_facet_does_not_take_over_the_name_of_a_field(project):
    scan(project, {"size": 5}, {"size": 7})
    workflow = {"facets": {"defaults": {"size": "large"}}}
    run(load_config(project.configure(workflow, {"name": "read_json_lines", "path": "rows.jsonl"})))
    assert found(project, "assets", where="size > 6") == ["/d/1"]
    assert found(project, "assets", facets={"size": "large"}) == []
    assert len(found(project, "assets", facets={"properties.size": "large"})) == 2


def test_an_item_is_found_by_each_of_many_values_and_follows_their_changes(project):
    rows = [{"v": f"v{n:03}"} for n in range(150)]
    scan(project, *rows, {"set": "b", "v": "v100x"})
    assert found(project, facets={"v": "v149"}) == found(project, where="v > 'v148'") == ["main.a"]
    assert found(project, sort=["-v"]) == ["main.a", "main.b"]
    scan(project, *rows[:-1], {"v": "new"})
    assert found(project, facets={"v": "new"}) == ["main.a"]
    assert found(project, facets={"v": "v149"}) == []


def test_values_with_slashes_are_different_version_groups():
    items, grouping = Items(version_facet="v"), Grouping("c", ("a", "b", "v"))
    pairs = [("x/y", "z"), ("x", "y/z"), ("x%2Fy", "z")]
    assert len({items.key({"properties": {"a": a, "b": b}}, grouping) for a, b in pairs}) == 3


def test_an_ongoing_range_is_found_by_any_later_date(project):
    closed = {"start_datetime": "1990", "end_datetime": "1991"}
    scan(project, closed, {"start_datetime": "2000", "ongoing": True})
    start = "1990-01-01T00:00:00Z"
    facets = project.records("items")["main.a"]["properties"]
    assert facets == {"set": "a", "start_datetime": start, "ongoing": True}
    extent = project.records("collections")["main"]["extent"]
    assert extent["temporal"]["interval"] == [[start, None]]
    for namespace in ("assets", "items", "collections"):
        assert len(found(project, namespace, time="2500")) == 1
        assert len(found(project, namespace, where="T_CONTAINS(datetime, DATE('2500-01-01'))")) == 1
        assert not found(project, namespace, time="1980")


@pytest.mark.parametrize(
    ("days", "steps"),
    [
        ([(1, 1, 1), (2, 2, 1)], 2),
        ([(1, 9, 9), (1, 9, 9)], 9),
        ([(1, 9, 9), (1, 4, 4), (5, 9, 5)], 9),
        ([(1, 5, 5), (4, 9, 6)], 9),
        ([(1, 9, 5), (2, 8, 4)], None),
    ],
)
def test_an_item_counts_each_time_step_once(days, steps):
    facets = [
        {"start_datetime": f"2000-01-0{a}T00:00:00Z", "end_datetime": f"2000-01-0{b}T00:00:00Z"}
        | {"dimensions": {"t": count, "x": 3}, "time_dimension": "t"}
        for a, b, count in days
    ]
    bodies = ({"item_id": "i", "properties": each} for each in facets)
    [(_, item)] = Items().aggregate(bodies, Grouping())
    assert item["properties"]["dimensions"] == {"t": steps, "x": 3}


def test_a_damaged_index_is_built_again(project):
    scan(project, *({"v": n} for n in range(20)))
    expected = found(project, "assets", where="v > 4")
    assert len(expected) == 15
    [index] = project.folder.glob("scanner.db.d/search-*.db")
    built = index.stat()
    found(project, "assets")
    assert index.stat().st_ctime_ns == built.st_ctime_ns
    for start in range(0, built.st_size, 4096):
        with index.open("r+b") as file:
            file.seek(start)
            file.write(bytes(4096))
        assert found(project, "assets", where="v > 4") == expected
    os.truncate(index, built.st_size // 2)
    assert found(project, "assets", where="v > 4") == expected

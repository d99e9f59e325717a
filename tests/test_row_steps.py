"""`union`, `derive`, `explode` and `limit`."""

import hashlib
import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scanner_core import ConfigError, FacetTemplate, ScannerError, load_plugin
from scanner_core.cli import installed_plugins
from scanner_core.pipelines import load_pipeline, run_pipeline
from scanner_core.testing import run_rows

Derive, Explode, Limit, Union = (
    load_plugin("row_step", name) for name in ("derive", "explode", "limit", "union")
)
OUT = {"json_lines": {"path": "out.jsonl"}}


def run(project, **jobs):
    run_pipeline(project.write("p.yml", {"pipeline": [{k: steps} for k, steps in jobs.items()]}))
    lines = (project.folder / "out.jsonl").read_text().splitlines()
    return [json.loads(line)["body"] for line in lines]


@given(*[st.integers(0, 9)] * 3)
def test_limit_is_a_slice(length, offset, count):
    rows = [{"n": n} for n in range(length)]
    assert run_rows(Limit(count=count, offset=offset), rows) == rows[offset : offset + count]


def test_limit_stops_an_endless_reader_and_its_workers(project):
    source = "import itertools\ndef rows():\n    return ({'n': str(n)} for n in itertools.count())"
    project.write("endless.py", source)
    digit = {"regex": {"regex": r"(?P<last>\d)$", "subject": "n"}}
    steps = [{"call": {"function": "endless:rows"}}, digit, {"filter": {"where": "last = 7"}}]
    rows = run(project, a=[*steps, {"limit": {"count": 300}}, OUT])
    assert [row["n"] for row in rows] == [str(n) for n in range(7, 3000, 10)]


def test_a_file_past_the_limit_fails_nothing(project):
    project.write("here.txt")
    project.write("listing.txt", "here.txt\ngone.txt")
    steps = [{"text_file": {"path": "listing.txt"}}, "checksum", {"limit": {"count": 1}}, OUT]
    assert [(row["type"], row["filename"]) for row in run(project, a=steps)] == [
        ("asset", "here.txt")
    ]


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("size / 1000", 1.5),
        ("size DIV 1000", 1),
        ("year + 1", 2006),
        ("tenth + 0.2", 0.3),
        ("year >= 2005 AND name LIKE 'b%'", True),
        ("'raw'", "raw"),
        ('"wind speed" * 2', 14),
        ("about.depth * 2", 8),
        ("CASEI('B1')", "b1"),
        ("size / 0", None),
        ("empty + 1", None),
        ("absent IS NULL", True),
    ],
)
def test_derive_computes_a_column(expression, value):
    row = {"size": 1500, "year": "2005", "name": "b1", "tenth": 0.1, "wind speed": "007"}
    row |= {"about": {"depth": 4}, "empty": None}
    assert run_rows(Derive(columns={"new": expression}), [row]) == [row | {"new": value}]


def test_a_derived_column_can_use_and_replace_earlier_ones():
    columns, templates = {"n": "n + 1", "twice": "n * 2"}, {"id": FacetTemplate("$tags/${twice}")}
    rows = run_rows(Derive(columns=columns, templates=templates), [{"n": 1, "tags": ["a"]}, {}])
    assert rows == [
        {"n": 2, "tags": ["a"], "twice": 4, "id": "a/4"},
        {"n": None, "twice": None, "id": None},
    ]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (Derive(columns={"a": "sise + 1"}), "no column 'sise'.*Did you mean 'size'"),
        (Derive(templates={"a": FacetTemplate("$nam")}), "no column 'nam'"),
        (Derive(columns={"a": "name + 1"}), "'a' needs a number in 'name', not 'b1'"),
        (Derive(columns={"a": "size + 1"}), "'1,234' is not a plain number"),
        (Explode(column="nam"), "no column 'nam'"),
    ],
)
def test_what_would_be_a_column_of_nulls_fails(step, message):
    with pytest.raises((ScannerError, ValueError), match=message):
        run_rows(step, [{"size": "1,234", "name": "b1"}])


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"derive": {"columns": {"a": "size +"}}}, "in the column 'a', .*ends too soon"),
        ({"derive": {"columns": {"a": "DATE('2005-01-05')"}}}, "not a time"),
        ({"derive": {}}, "set `columns` or `templates`"),
        ({"limit": {"count": -1}}, "negative"),
        ({"union": {"with": "b"}}, "no job 'b'"),
    ],
)
def test_a_wrong_option_is_refused_with_its_line(project, step, message):
    path = project.write("p.yml", {"pipeline": [{"a": [{"file_system": {"path": "."}}, step]}]})
    with pytest.raises(ConfigError, match=rf"p.yml:\d+: .*{message}"):
        load_pipeline(path)


def test_explode_makes_a_row_of_each_member_and_loses_none():
    values = [["a", "b"], "c; d;", [], None, 7]
    rows = run_rows(Explode(column="v", delimiter=";"), [{"v": v} for v in values])
    assert [row["v"] for row in rows] == ["a", "b", "c", "d", None, None, 7]


def test_explode_reaches_inside_a_list_of_mappings():
    row = {"authors": [{"name": "A"}, {"name": "B"}]}
    rows = run_rows(Explode(column="authors.name", into="who"), [row])
    assert rows == [row | {"who": "A"}, row | {"who": "B"}]


def test_union_appends_in_order_and_keeps_duplicates():
    jobs = {"b": [{"n": 1}, {"m": 2}], "none": []}
    assert run_rows(Union(others=["b", "none", "b"]), [{"n": 1}], jobs) == [
        {"n": 1},
        *jobs["b"] * 2,
    ]


def test_united_assets_are_opened_through_their_own_inputs(project):
    for name in "ab":
        project.write(f"{name}/file", name)
    a, b = ({"file_system": {"path": name, "base_uri": f"/public/{name}"}} for name in "ab")
    steps = [b, {"union": {"with": "a"}}, {"checksum": {"algorithm": "md5"}}, OUT]
    found = [(row["location"], row["properties"]) for row in run(project, a=[a], b=steps)]
    assert [uri for uri, _ in found] == ["/public/b/file", "/public/a/file"]
    for (_, facets), content in zip(found, (b"b", b"a"), strict=True):
        assert hashlib.md5(content).hexdigest() in str(facets)


def test_a_union_of_assets_and_plain_rows_is_plain(project):
    project.write("data/file")
    project.write("more.jsonl", '{"note": "x"}')
    files, more = {"file_system": {"path": "data"}}, {"read_json_lines": {"path": "more.jsonl"}}
    first, second = run(project, a=[more], b=[files, {"union": {"with": "a"}}, OUT])
    assert ("properties" in first, first["filename"], second) == (False, "file", {"note": "x"})


def test_an_empty_job_passes_through_every_step(project):
    project.write("none.jsonl")
    steps = [
        {"limit": {"input": "a", "count": 1}},
        {"derive": {"columns": {"b": "a + 1"}}},
        {"explode": {"column": "c"}},
        {"union": {"with": "a"}},
        {"select": {"columns": "d"}},
    ]
    assert run(project, a=[{"read_json_lines": {"path": "none.jsonl"}}], b=[*steps, OUT]) == []


@pytest.mark.skipif("stac" not in installed_plugins("output"), reason="needs plugins/stac")
def test_united_items_keep_their_assets(project):
    def items(name):
        project.write(f"{name}/{name}_2005.txt")
        regex = {"regex": {"regex": r"(?P<name>\w)_(?P<datetime>\d+).txt"}}
        return [{"file_system": {"path": name}}, regex, {"items": {"aggregation_facets": "name"}}]

    stac = {"stac": {"path": "stac"}}
    run(project, a=items("a"), b=[*items("b"), {"union": {"with": "a"}}, stac, OUT])
    documents = [json.loads(file.read_text()) for file in project.folder.glob("stac/**/*.json")]
    assets = [a["href"] for each in documents for a in each.get("assets", {}).values()]
    assert sorted(href[-10:] for href in assets) == ["a_2005.txt", "b_2005.txt"]


def test_a_row_step_is_refused_as_an_aggregator(project):
    project.write("data/file")
    project.configure({"aggregator": "limit"})
    errors = project.scanner("check", "scanner.yml", status=2).stderr
    assert "'limit' is a row step, which works only in a pipeline" in errors

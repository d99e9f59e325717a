"""What a description has in place of a recipe's Python."""

import json

import pytest

from scanner_builtins.aggregators.instants import midpoint
from scanner_core import ConfigError, run

VARIABLES = [{"name": "ps", "units": "Pa"}, {"name": "ta", "units": "K"}]


def step(name, **inputs):
    return {"name": name, "inputs": inputs}


@pytest.fixture
def extract(project):
    """Run steps on one file, and return its record."""

    def extract(*steps, content="abc", **defaults):
        project.write("data/a.nc", content)
        facets = {"defaults": defaults, "extraction_methods": list(steps)}
        run(project.configure({"facets": facets}, {"base_uri": "/d"}, workers=1))
        return project.assets()["a.nc"]

    return extract


def test_a_template_may_be_a_list_or_a_mapping(extract):
    whole = {"r": {"href": "/r/$a/$size", "roles": ["$filename"], "open": True, "n": 1.5}}
    found = extract(
        step("template", template=whole, output_key="made"),
        step("template", template=["$a", "$absent"], output_key="lacking"),
        a="x",
    )
    made = {"r": {"href": "/r/x/3", "roles": ["a.nc"], "open": True, "n": 1.5}}
    assert found["properties"] == {"a": "x", "made": made}


def test_replace_works_on_the_uri_or_a_facet(extract):
    found = extract(
        step("replace", regex=r"^/(\w+)/", replacement=r"\1.", output_key="id"),
        step("replace", subject="id", regex=r"\.nc", output_key="stem"),
        step("replace", subject="absent", regex="^", replacement="x", output_key="none"),
    )
    assert found["properties"] == {"id": "d.a.nc", "stem": "d.a"}


def test_pick_takes_the_fields_of_the_entry_that_matches(extract):
    found = extract(
        step("pick", facet="variables", where={"name": "$v"}, fields={"u": "units", "n": "no"}),
        step("pick", facet="variables", where={"name": "$absent"}, fields={"wrong": "units"}),
        step("pick", facet="vertical", fields={"top": "max"}),
        step("remove", keys=["variables", "vertical"]),
        v="ta",
        variables=VARIABLES,
        vertical={"max": "10"},
    )
    assert found["properties"] == {"v": "ta", "u": "K", "top": "10"}


@pytest.mark.parametrize(
    ("order", "box"), [("lat_lon", [1, 50, 3, 52]), ("lon_lat", [50, 1, 52, 3])]
)
def test_footprint_reads_an_outline_in_either_order(extract, order, box):
    found = extract(step("footprint", facet="ring", order=order), ring="50,1 50,3 52,2")
    assert (found["bbox"], found["geometry"]["type"], found["properties"]) == (box, "Polygon", {})


@pytest.mark.parametrize(("all_matches", "expected"), [(False, "HH"), (True, ["HH", "HV"])])
def test_xml_extract_reads_all_matches_on_request(extract, all_matches, expected):
    keys = [{"name": "p", "key": "p"}, {"name": "q", "key": "q"}]
    found = extract(
        step("xml_extract", extraction_keys=keys, all_matches=all_matches),
        content="<a><p>HH</p><p> </p><p>HV</p><p>HH</p><q>1</q><q>1</q></a>",
    )
    assert found["properties"] == {"p": expected, "q": "1"}


@pytest.mark.parametrize(
    "bad",
    [
        step("template", template={"a": ["$"]}, output_key="t"),
        step("replace", regex="a", replacement=r"\1", output_key="t"),
    ],
)
def test_a_bad_template_or_replacement_is_an_error_of_the_config(extract, bad):
    with pytest.raises(ConfigError, match=r"must start a facet's name|bad replacement"):
        extract(bad)


def test_an_item_gets_a_midpoint_and_leaves_facets_on_its_assets(project):
    project.write("data/x_2001.nc"), project.write("data/x_2002.nc")
    years = step("regex", regex=r"_(?=(?P<start_datetime>\d{4}))(?P<end_datetime>\d{4})\.nc")
    facets = {"defaults": {"set": "s", "tier": "disk"}, "extraction_methods": [years]}
    aggregator = {"name": "items", "datetime": "midpoint", "asset_facets": ["tier"]}
    project.configure(
        {"facets": facets | {"aggregation_facets": ["set"]}, "aggregator": aggregator}
    )
    project.run()
    assert project.records("items")["main.s"]["properties"] == {
        "set": "s",
        "start_datetime": "2001-01-01T00:00:00Z",
        "end_datetime": "2002-12-31T23:59:59Z",
        "datetime": "2002-01-01T00:00:00Z",
    }
    found = project.scanner("search", "--namespace", "assets", "--json", "tier=disk").stdout
    assert [json.loads(line)["body"]["filename"] for line in found.splitlines()] == [
        *("x_2001.nc", "x_2002.nc")
    ]


def test_a_midpoint_may_lie_in_any_year():
    assert midpoint("0000-01-01T00:00:00Z", "0800-01-01T00:00:00Z") == "0400-01-01T00:00:00Z"
    assert midpoint("9999-12-31T00:00:00Z", "9999-12-31T23:59:59Z") == "9999-12-31T12:00:00Z"

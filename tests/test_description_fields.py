"""A description's `assets`, `types`, `item_id` and collection fields."""

import pytest

from scanner_core import run

STEP = {"name": "regex", "inputs": {"regex": r"/(?P<site>[^/_]+)_(?P<n>[^/_]*)_\w+\.tif$"}}


def scan(project, names, facets=(), **description):
    project.write("list.txt", "".join(f"/pub/{each}\n" for each in names))
    facets = {"extraction_methods": [STEP], "aggregation_facets": ["site"]} | dict(facets)
    source = {"name": "text_file", "path": "list.txt"}
    return run(project.configure(description | {"facets": facets}, source, workers=1))


def test_the_first_matching_rule_names_an_asset(project):
    rules = [
        {"regex": r"_(?P<band>B\d)\.", "key": "$band", "roles": ["data"], "title": "$site $band"},
        {"regex": "_B", "key": "other"},
    ]
    scan(project, ["a_1_B4.tif", "a_1_BQA.tif", "a_1_x.tif"], assets=rules)
    fields = "asset_key", "roles", "asset_title"
    assert {n: [b[f] for f in fields if f in b] for n, b in project.assets().items()} == {
        "a_1_B4.tif": ["B4", ["data"], "a B4"],
        "a_1_BQA.tif": ["other"],
        "a_1_x.tif": [],
    }


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("number", {"54.65": 54.65, "1e2": 100.0, "": None}, ["nan", "1e999"]),
        ("integer", {"007": 7, "-3.0": -3}, ["1.5"]),
        ("boolean", {"False": False, "yes": True}, ["maybe"]),
        ("list", {"a, b": ["a", "b"], "a": ["a"]}, []),
    ],
)
def test_a_facet_gets_its_type_or_fails_naming_the_value(project, kind, good, bad):
    summary = scan(project, [f"a_{each}_x.tif" for each in (*good, *bad)], {"types": {"n": kind}})
    found = {name[2:-6]: body["properties"].get("n") for name, body in project.assets().items()}
    assert found == good | dict.fromkeys(bad)
    assert summary.failed == len(bad)
    assert all(any(f"n: '{v}'" in each.reason for each in project.failures()) for v in bad)


def test_numbers_summarise_as_a_range_however_many_there_are(project):
    names = ["a_2.5_x.tif", *(f"b_{n}_x.tif" for n in range(9, 200))]
    scan(project, names, {"types": {"n": "number"}, "search_facets": ["n"]})
    summaries = project.records("collections")["main"]["summaries"]
    assert summaries == {"site": ["a", "b"], "n": {"minimum": 2.5, "maximum": 199}}


def test_items_get_the_chosen_id_if_it_is_usable(project):
    summary = scan(project, ["a_1_x.tif", "a_2_x.tif", ".._1_x.tif"], item_id="$site.v1")
    assert project.records("items")["a.v1"]["asset_count"] == 2
    assert (summary.failed, "'...v1' cannot be" in project.failures()[0].reason) == (1, True)


@pytest.mark.parametrize("facets", [["site", "n"], []])
@pytest.mark.parametrize("first", ["a_1_x.tif", "a_2_x.tif"])
def test_two_items_cannot_share_a_chosen_id(project, first, facets):
    for names, is_ok in (([first], True), (["a_1_x.tif", "a_2_x.tif"], False), ([first], True)):
        summary = scan(project, names, {"aggregation_facets": facets}, item_id="$site")
        assert summary.ok == is_ok
        said = " ".join(each.reason for each in project.failures())
        assert ("two items would share the id a" in said) != is_ok


def test_a_collections_stac_fields_stand_beside_its_title(project):
    fields = {
        "links": [{"rel": "license", "href": "https://example.org/licence"}],
        "assets": {"guide": {"href": "https://example.org/guide.pdf"}},
        "item_assets": {"red": {"title": "Red"}},
        "stac_extensions": ["https://example.org/schema.json"],
    }
    scan(project, ["a_1_x.tif"], collection=fields)
    assert project.records("collections")["main"].items() >= fields.items()

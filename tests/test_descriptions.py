"""How descriptions merge, and what items and collections they make."""

import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest


def regex(pattern):
    return {"name": "regex", "inputs": {"regex": pattern}}


@pytest.fixture
def catalogue(project):
    """Run a listing through some descriptions."""

    def run(uris, status=0, **descriptions):
        for name, description in descriptions.items():
            project.write(f"descriptions/{name}.yml", description)
        project.write("listing.txt", "\n".join(uris))
        project.configure(
            source={"name": "text_file", "path": "listing.txt"},
            item_descriptions={"root_directory": "descriptions"},
        )
        return project.run(status=status)

    return run


def test_the_example_gives_one_item_for_each_flight(project):
    shutil.copytree(Path(__file__).parents[1] / "examples", project.folder / "examples")
    lines = project.scanner("run", "examples/flights.yml").stdout.splitlines()
    items = {each["id"]: each["body"] for each in map(json.loads, lines)}
    assert list(items) == ["flights.b069", "flights.b070", "flights.b237"]
    assert items["flights.b069"]["bbox"] == [-6.5, 50.1, -1.2, 53.4]
    assert items["flights.b069"]["properties"] == {
        "aircraft": "BAe-146",
        "datetime": "2005-01-05T00:00:00Z",
        "start_datetime": "2005-01-05T00:00:00Z",
        "end_datetime": "2005-01-05T00:00:00Z",
        "flight": "b069",
        "measurement": ["ozone", "track", "wind"],
        "title": "Flight b069",
    }


def test_an_assets_record_has_the_documented_shape(project, catalogue):
    facets = {"extraction_methods": [regex("/(?P<run>r1)/")], "aggregation_facets": ["run"]}
    catalogue(["/d/r1/a.nc"], demo={"datasets": ["/d"], "facets": facets})
    assert project.records("assets") == {
        hashlib.md5(b"/d/r1/a.nc").hexdigest(): {
            "type": "asset",
            "location": "/d/r1/a.nc",
            "filename": "a.nc",
            "extension": ".nc",
            "categories": ["data"],
            "item_id": "demo.r1",
            "collection_id": "demo",
            "properties": {"run": "r1"},
        }
    }


def test_descriptions_merge_from_the_top_down_by_whole_segments(project, catalogue):
    top = {"paths": ["/d"], "defaults": {"uses": ["a", "b"], "owner": "top"}}
    deep = {"datasets": ["/d/x/"], "facets": {"defaults": {"properties": {"uses": ["c"]}}}}
    summary = catalogue(["/d/x/1", "/d/xy/2", "/e/3"], z_top=top, a_deep=deep)
    found = {n: (a["collection_id"], a["properties"]) for n, a in project.assets().items()}
    assert found == {
        "1": ("a_deep", {"uses": ["c"], "owner": "top"}),
        "2": ("z_top", {"uses": ["a", "b"], "owner": "top"}),
        "3": ("unsorted", {}),
    }
    assert summary["unsorted"] == 1


def test_a_repeated_step_runs_once(project, catalogue):
    step = {"name": "template", "inputs": {"template": "$title!", "output_key": "title"}}
    facets = {"defaults": {"title": "a"}, "extraction_methods": [step]}
    top, deep = ({"datasets": [path], "facets": facets} for path in ("/d", "/d/x"))
    catalogue(["/d/x/1"], top=top, deep=deep)
    assert project.assets()["1"]["properties"] == {"title": "a!"}


def test_the_order_is_defaults_steps_mappings_overrides_templates(project, catalogue):
    facets = {
        "templates": {"title": "$a $b $c", "left_out": "$absent"},
        "overrides": {"b": "forced"},
        "mappings": {"a": {"1": "one"}, "b": {"forced": "never"}},
        "extraction_methods": [regex(r"(?P<a>\d)(?P<b>\d)")],
        "defaults": {"a": "0", "c": "kept"},
    }
    catalogue(["/d/12"], demo={"datasets": ["/d"], "facets": facets})
    assert project.assets()["12"]["properties"]["title"] == "one forced kept"
    assert "left_out" not in project.assets()["12"]["properties"]


def test_a_hidden_asset_is_in_no_record(project, catalogue):
    categories = [{"label": "hidden", "regex": r"/\."}, {"label": "metadata", "regex": "README"}]
    catalogue(["/d/.git/x", "/d/README"], demo={"datasets": ["/d"], "categories": categories})
    assert [each["categories"] for each in project.assets().values()] == [["metadata"]]
    assert len(project.records("items")) == 1


def test_a_lacking_facet_leaves_an_asset_alone_but_an_empty_group_does_not(project, catalogue):
    step = regex(r"/(?P<site>s\d)(?:_(?P<extra>x))?\.")
    facets = {"extraction_methods": [step], "aggregation_facets": ["site", "extra"]}
    uris = ["/d/s1.nc", "/d/s1.txt", "/d/s1_x.nc", "/d/my notes.txt"]
    summary = catalogue(uris, demo={"datasets": ["/d"], "facets": facets})
    alone = "demo.my_notes.txt." + hashlib.md5(b"/d/my notes.txt").hexdigest()
    counts = {id: item["asset_count"] for id, item in project.records("items").items()}
    assert counts == {"demo.s1.": 2, "demo.s1.x": 1, alone: 1}
    assert summary["lacking"] == project.run()["lacking"] == {"site": 1}


def test_items_and_collections_hold_the_union_of_their_members(project, catalogue):
    step = regex(r"/(?P<run>r\d)/(?P<n>\d+)_(?P<start_datetime>\d+)-(?P<end_datetime>\d+)")
    facets = {"extraction_methods": [step], "aggregation_facets": ["run"], "search_facets": ["n"]}
    uris = [f"/d/r1/{n}_{1900 + n}-{1900 + n}" for n in range(101)]
    uris += ["/d/r2/2_1850-1851", "/d/r2/1_1860-186106"]
    collection = {"id": "c", "title": "Runs", "defaults": {"license": "MIT"}}
    catalogue(uris, demo={"datasets": ["/d"], "facets": facets, "collection": collection})
    first, second = (each["properties"] for each in project.records("items").values())
    assert "n" not in first
    assert second == {
        "run": "r2",
        "n": ["1", "2"],
        "start_datetime": "1850-01-01T00:00:00Z",
        "end_datetime": "1861-06-30T23:59:59Z",
    }
    assert project.records("collections")["c"] == {
        "type": "collection",
        "title": "Runs",
        "license": "MIT",
        "item_count": 2,
        "summaries": {"run": ["r1", "r2"]},
        "extent": {"temporal": {"interval": [["1850-01-01T00:00:00Z", "2000-12-31T23:59:59Z"]]}},
    }


def test_a_bad_or_backward_time_fails_the_asset_and_keeps_its_other_facets(project, catalogue):
    step = regex(r"/(?P<run>r\d)_(?P<start_datetime>\d+)-(?P<end_datetime>\d+)")
    facets = {"extraction_methods": [step]}
    uris = ["/d/r1_2000-1990", "/d/r2_200013-200014"]
    assert catalogue(uris, 1, demo={"datasets": ["/d"], "facets": facets})["failed"] == 2
    assert sorted(a["properties"]["run"] for a in project.assets().values()) == ["r1", "r2"]
    assert all(len(each["properties"]) == 1 for each in project.assets().values())
    backwards, *others = (each.reason for each in project.failures())
    assert "2000-01-01T00:00:00Z to 1990-12-31T23:59:59Z" in backwards
    assert "200013" in " ".join(others)


def test_asset_scanner_takes_its_own_keys(project):
    project.write("data/a.nc")
    project.configure(
        source={"kwargs": {"followlinks": True}},
        extractor="item_generator.FacetExtractor",
        logging={"level": "INFO"},
        outputs=[{"name": "standard_out", "namespace": "facets"}],
    )
    command = [Path(sys.executable).with_name("asset_scanner"), project.folder / "scanner.yml"]
    assert json.loads(subprocess.check_output(command))["body"]["type"] == "item"


def test_a_collection_hears_from_every_description_of_an_items_assets(project, catalogue):
    facets = {"extraction_methods": [regex(r"_(?P<n>\d)")], "aggregation_facets": ["n"]}
    top = {"datasets": ["/r"], "collection": {"id": "c"}, "facets": facets}
    facets = {"defaults": {"k": "v"}, "search_facets": ["k"]}
    deep = {"datasets": ["/r/sub"], "collection": {"title": "Deep"}, "facets": facets}
    catalogue(["/r/a_1", "/r/sub/b_1"], top=top, deep=deep)
    collection = project.records("collections")["c"]
    assert (collection["title"], collection["summaries"]) == ("Deep", {"n": ["1"], "k": ["v"]})


def test_a_dataset_may_be_one_asset_and_its_description_in_a_linked_folder(project, catalogue):
    project.write("elsewhere/store.yml", {"datasets": ["/d/s.zarr"]})
    project.write("descriptions/top.yml", {"datasets": ["/d"]})
    (project.folder / "descriptions/link").symlink_to("../elsewhere")
    (project.folder / "elsewhere/loop").symlink_to("../descriptions")
    catalogue(["/d/s.zarr", "/d/t.zarr"])
    found = {name: each["collection_id"] for name, each in project.assets().items()}
    assert found == {"s.zarr": "store", "t.zarr": "top"}


def test_an_item_stays_whole_where_its_assets_have_different_aggregators(project, catalogue):
    facets = {"extraction_methods": [regex(r"_(?P<v>v\d)")], "aggregation_facets": ["v"]}
    top = {"datasets": ["/r"], "collection": {"id": "c"}, "facets": facets}
    deep = {"datasets": ["/r/sub"], "aggregator": {"name": "items", "version_facet": "v"}}
    both = ["/r/a_v1", "/r/sub/b_v1"]
    for uris in (both, both[:1], both[1:], both):
        catalogue(uris, top=top, deep=deep)
        assert project.records("items")["c.v1"]["asset_count"] == len(uris)

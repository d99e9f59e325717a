import io
import json

import pyarrow.parquet as pq
import pytest
import rustac

from scanner_stac.parquet import write_rows
from scanner_stac.rows import to_rows

PARQUET = {"name": "stac_geoparquet", "path": "items.parquet"}


def without_nulls(pairs):
    """Parquet gives every object of a column the same keys."""
    return {key: each for key, each in pairs if each is not None or key in ("datetime", "geometry")}


def read(folder):
    features = rustac.read_sync(str(folder / "items.parquet"))["features"]
    for feature in features:
        if feature["geometry"].get("geometries") == []:
            feature["geometry"] = None
    return {f["id"]: json.loads(json.dumps(f), object_pairs_hook=without_nulls) for f in features}


def test_rustac_reads_the_items_and_deletions_follow(archive, validate):
    archive.put("a", set="a", start_datetime="0850", end_datetime="2300", bbox=[170, 0, -170, 1])
    archive.put("b", set="b", datetime="2020", bbox=[1, 2, 1, 2])
    archive.put("c", set="c")
    archive.publish_to(PARQUET, title="Main")
    archive.run()
    a, b, c = map(validate, read(archive.folder).values())
    assert a["properties"]["start_datetime"].startswith("0850-01-01T00:00:00")
    assert (a["bbox"], a["geometry"]["type"]) == ([170, 0, -170, 1], "MultiPolygon")
    assert b["geometry"] == {"type": "Point", "coordinates": [1, 2]}
    assert b["assets"]["data"]["href"] == str(archive.folder / "data/b")
    assert c["geometry"] is None
    metadata = pq.read_schema(archive.folder / "items.parquet").metadata
    assert json.loads(metadata[b"stac-geoparquet"])["collections"]["main"]["title"] == "Main"
    archive.remove("a")
    archive.run()
    assert list(read(archive.folder)) == ["main.b", "main.c"]


@pytest.mark.parametrize(
    ("facets", "kind", "is_covered"),
    [
        ({"bbox": [0, 0, 1, 1]}, "Polygon", True),
        ({"bbox": [170, 0, -170, 1]}, "MultiPolygon", False),
        ({}, "GeometryCollection", False),
    ],
)
def test_the_boxes_are_a_covering_only_if_each_is_a_plain_one(archive, facets, kind, is_covered):
    archive.put("a", set="a", **facets), archive.put("b", set="b", bbox=[1, 2, 1, 2])
    archive.publish_to(PARQUET)
    archive.run()
    geo = json.loads(pq.read_schema(archive.folder / "items.parquet").metadata[b"geo"])
    column = geo["columns"]["geometry"]
    assert (set(column["geometry_types"]), "covering" in column) == ({kind, "Point"}, is_covered)


def test_year_0_and_a_time_that_is_none_do_not_stop_the_file(archive):
    archive.put("a", set="a", datetime="0000-03-01", created="2020-00-00T00:00:00Z")
    archive.put("b", set="b", datetime="2020", created="2020-01-01T00:00:00.5+00:00")
    archive.publish_to(PARQUET)
    archive.run()
    a, b = (each["properties"] for each in read(archive.folder).values())
    assert a["datetime"].startswith("0000-03-01T00:00:00")
    assert a["scanner:created"] == "2020-00-00T00:00:00Z"
    assert b["created"].startswith("2020-01-01T00:00:00.5")


def test_facets_that_differ_in_type_are_all_kept(archive):
    archive.put("a", set="a", number=1, some="x", mixed=1, odd={"k": 1}, big=2**63, empty={})
    archive.put("b", set="b", number=1.5, some=["y", "z"], mixed="word", odd="text", deep=[[1], []])
    archive.publish_to(PARQUET)
    archive.run()
    a, b = (each["properties"] for each in read(archive.folder).values())
    names = ("number", "some", "mixed", "odd")
    assert [a[name] for name in names] == [1.0, ["x"], "1", '{"k":1}']
    assert [b[name] for name in names] == [1.5, ["y", "z"], "word", "text"]
    assert (a["big"], a["empty"], b["deep"]) == (str(2**63), "{}", [[1], []])


def test_nodata_is_a_number_even_where_json_spells_it_as_text(archive):
    archive.put("a", set="a", bands=[{"nodata": "nan"}, {"nodata": 255}])
    archive.publish_to(PARQUET)
    archive.run()
    assert read(archive.folder)["main.a"]["assets"]["data"]["bands"][1] == {"nodata": 255}


def test_an_item_with_many_assets_does_not_widen_the_table(archive):
    for number in range(150):
        archive.put(f"{number}", set="many")
    archive.publish_to(PARQUET)
    archive.run()
    assert pq.read_metadata(archive.folder / "items.parquet").num_columns < 30
    assets = read(archive.folder)["main.many"]["assets"]
    assert {each["title"] for each in assets.values()} == set(map(str, range(150)))


def test_an_empty_catalog_gives_a_file_with_the_required_columns_and_no_rows(project):
    project.write("data/.hidden")
    project.configure(source={"workflow": "default"}, outputs=[PARQUET])
    project.run()
    assert read(project.folder) == {}
    schema = pq.read_schema(project.folder / "items.parquet")
    assert set(schema.names) >= {"stac_extensions", "id", "geometry", "bbox", "links", "assets"}
    assert {each.name for each in schema.field("links").type.value_type} == {"rel", "href"}


@pytest.mark.realdata
def test_rustac_reads_valid_items_made_from_real_files(project, scan_real_data, validate):
    records = scan_real_data(PARQUET)
    found = read(project.folder)
    assert {id: validate(each).get("bbox") for id, each in found.items()} == {
        id: body.get("bbox") for id, body in records.items()
    }


@pytest.mark.parametrize("last", [7, 0.5, "word", [1, 2], {"k": 1}, None])
def test_a_type_that_changes_after_many_rows_is_the_same_as_one_seen_at_once(monkeypatch, last):
    def written():
        rows = [{"n": 1, "late": None, "day": "2020-01-01"}] * 300 + [{"n": last, "late": last}]
        items = ({"id": "i", "geometry": None, "properties": dict(row)} for row in rows)
        write_rows(file := io.BytesIO(), (to_rows([each]) for each in items), {})
        return pq.read_table(file).to_pylist()

    at_once = written()
    monkeypatch.setattr("scanner_stac.parquet._GROUP_BYTES", 2000)
    assert written() == at_once
    assert (at_once[0]["day"], at_once[-1]["late"]) == ("2020-01-01", last)


def test_a_geometry_type_that_comes_late_is_declared(monkeypatch):
    monkeypatch.setattr("scanner_stac.parquet._GROUP_BYTES", 1)
    point = {"geometry": {"type": "Point", "coordinates": [1, 2]}, "bbox": [1, 2, 1, 2]}
    items = [{"id": "i", "properties": {}} | each for each in (point, point, {"geometry": None})]
    write_rows(file := io.BytesIO(), (to_rows([each]) for each in items), {})
    table = pq.read_table(file)
    column = json.loads(table.schema.metadata[b"geo"])["columns"]["geometry"]
    assert column == {"encoding": "WKB", "geometry_types": ["GeometryCollection", "Point"]}
    assert [box and box["xmax"] for box in table["bbox"].to_pylist()] == [1, 1, None]


def test_enough_items_for_several_processes_arrive_whole_and_in_order(project):
    project.write("listing.txt", "".join(f"/d/{number:04}\n" for number in range(3100)))
    project.configure({}, {"name": "text_file", "path": "listing.txt"}, outputs=[PARQUET])
    project.run()
    assets = pq.read_table(project.folder / "items.parquet")["assets"].to_pylist()
    assert [each["data"]["href"] for each in assets] == [f"/d/{n:04}" for n in range(3100)]

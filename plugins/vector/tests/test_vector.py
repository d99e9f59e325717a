import datetime as dt
import json
import sqlite3
from contextlib import closing

import pyarrow as pa
import pyarrow.parquet as pq
import pyproj
import pytest
import shapefile
import shapely

from scanner_core.testing import check_contract, run_plugin
from scanner_vector import Vector

# The equator at 9 degrees east, and one degree north of it, in UTM zone 32.
POINTS = [(500_000, 0), (500_000, 110_530.16)]
WKB = [shapely.Point(each).wkb for each in POINTS]
DAYS = [dt.date(2020, 1, 2), dt.date(2020, 3, 4)]
UTM = pyproj.CRS(32632)


def write_shapefile(path):
    with shapefile.Writer(path) as writer:
        writer.field("observed", "D")
        for point, day in zip(POINTS, DAYS, strict=True):
            writer.point(*point)
            writer.record(day)
    path.with_suffix(".prj").write_text(UTM.to_wkt("WKT1_ESRI"))


def write_geopackage(path):
    with closing(sqlite3.connect(path)) as database, database:
        database.executescript("""
            CREATE TABLE gpkg_spatial_ref_sys AS SELECT 1 srs_id, 'EPSG' organization,
                32632 organization_coordsys_id, '' definition;
            CREATE TABLE gpkg_contents AS SELECT 'a b' table_name, 1 srs_id,
                NULL min_x, NULL min_y, NULL max_x, NULL max_y;
            CREATE TABLE gpkg_geometry_columns AS SELECT 'a b' table_name, 'geom' column_name;
            CREATE TABLE "a b" (fid INTEGER PRIMARY KEY, geom POINT, observed DATE);
        """)
        rows = [(b"GP" + bytes(6) + wkb, str(day)) for wkb, day in zip(WKB, DAYS, strict=True)]
        database.executemany('INSERT INTO "a b" VALUES (NULL, ?, ?)', rows)


def write_parquet(path):
    column = {"encoding": "WKB", "crs": UTM.to_json_dict()}
    geo = json.dumps({"primary_column": "shape", "columns": {"shape": column}})
    pq.write_table(pa.table({"shape": WKB, "observed": DAYS}, metadata={"geo": geo}), path)


def collection(points, field="observed", **members):
    features = [
        {"geometry": {"type": "Point", "coordinates": point}, "properties": {field: str(day)}}
        for point, day in zip(points, DAYS, strict=True)
    ]
    return json.dumps({"type": "FeatureCollection", "features": features, **members})


def write_geojson(path):
    crs = {"type": "name", "properties": {"name": "urn:ogc:def:crs:EPSG::32632"}}
    path.write_text(collection(POINTS, crs=crs), "utf-8-sig")


WRITERS = {
    "a.shp": write_shapefile,
    "a.gpkg": write_geopackage,
    "a.parquet": write_parquet,
    "a.geojson": write_geojson,
}


@pytest.mark.parametrize("name", WRITERS)
def test_each_format_gives_the_same_facets_and_fails_when_truncated(tmp_path, name):
    WRITERS[name](path := tmp_path / name)
    body = run_plugin(Vector(), tmp_path).assets[name]
    assert body["bbox"] == pytest.approx([9, 0, 9, 1], abs=1e-5)
    body["properties"].pop("layers", None)
    assert body["properties"] == {
        "crs": "EPSG:32632",
        "feature_count": 2,
        "fields": [{"name": "observed", "type": "date"}],
        "start_datetime": "2020-01-02T00:00:00Z",
        "end_datetime": "2020-03-04T23:59:59Z",
    }
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])
    reason = run_plugin(Vector(), tmp_path).failures[name]
    assert "truncated" in reason or "not valid JSON" in reason


def test_it_keeps_the_contract_of_an_extraction_method(tmp_path):
    for name, write in WRITERS.items():
        write(tmp_path / name)
    check_contract(Vector(), {path.name: path.read_bytes() for path in tmp_path.iterdir()})


def test_a_scan_skips_other_json_and_notices_a_new_prj(project):
    project.write("data/other.json", '{"a": {"type": "Feature"}}')
    project.write("data/lines.json", '{"a": {"type": "Point"}}\n' * 2)
    project.write("data/pacific.json", collection([(179, 0), (-179, 1)]))
    write_shapefile(project.folder / "data/a.shp")
    (project.folder / "data/a.prj").unlink()
    project.scanner("scan", "data")
    assets = project.assets()
    assert assets["pacific.json"]["bbox"] == [179, 0, -179, 1]
    assert "fields" not in assets["other.json"]["properties"]
    assert "bbox" not in assets["a.shp"]
    project.write("data/a.prj", UTM.to_wkt())
    project.scanner("scan", "data")
    assert project.assets()["a.shp"]["bbox"] == pytest.approx([9, 0, 9, 1], abs=1e-5)


def test_metres_without_a_crs_and_dates_of_editing_are_findings():
    files = {"a.geojson": collection(POINTS, "last_edited")}
    assert run_plugin(Vector(), files).findings["a.geojson"] == {
        "no_box": "the coordinates are not on the Earth in the stated CRS",
        "no_time": "no field holds the data's dates; name one in time_fields",
    }
    facets = run_plugin(Vector(time_fields=["last_edited"]), files).facets["a.geojson"]
    assert facets["start_datetime"] == "2020-01-02T00:00:00Z"

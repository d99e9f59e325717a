"""How `scanner scan` chooses a reader for each file, and what it says about the rest."""

import csv
import gzip
import json

import numpy as np
import pytest

pytestmark = pytest.mark.filterwarnings(
    "ignore:numpy.ndarray size changed", "ignore:Dataset has no geotransform"
)

BOX = [8, 45, 12, 48]
GRIB_BOX = [0, 0, 30, 60]


def write_netcdf(path, day=0, format="NETCDF3_CLASSIC"):
    netCDF4 = pytest.importorskip("netCDF4")
    with netCDF4.Dataset(path, "w", format=format) as file:
        for name, units, values in (
            ("time", "days since 2019-07-04", [day]),
            ("lat", "degrees_north", BOX[1::2]),
            ("lon", "degrees_east", BOX[::2]),
        ):
            file.createDimension(name, len(values))
            file.createVariable(name, "f8", name).units = units
            file[name][:] = values
    return path


def grib():
    eccodes = pytest.importorskip("eccodes")
    message = eccodes.codes_grib_new_from_samples("regular_ll_sfc_grib2")
    return eccodes.codes_get_message(message)


def write_hdf4(path):
    hdf = pytest.importorskip("pyhdf.SD")
    file = hdf.SD(str(path), hdf.SDC.WRITE | hdf.SDC.CREATE | hdf.SDC.TRUNC)
    for edge, side in zip(BOX, ("West", "South", "East", "North"), strict=True):
        setattr(file, f"{side}BoundingCoordinate", edge)
    file.end()


def write_raster(path, driver="GTiff", **options):
    rasterio = pytest.importorskip("rasterio")
    if driver == "GTiff":
        options |= {"crs": "EPSG:4326", "transform": rasterio.Affine(1, 0, 8, 0, -1, 48)}
    with rasterio.open(path, "w", driver, 4, 3, 1, dtype="uint8", **options) as image:
        image.write(np.zeros((1, 3, 4), "uint8"))


def boxes(project):
    return {name: body.get("bbox") for name, body in project.assets().items()}


def findings(project, check):
    found = json.loads(project.scanner("audit", "--check", check, "--json", status=1).stdout)
    return sorted(each["location"].rpartition("/")[2] for each in found)


def test_a_file_whose_name_says_nothing_is_recognised_once_by_its_first_bytes(project):
    write_netcdf(project.write("data/wrfout_d01_2019-07-04_00_00_00"))
    write_netcdf(project.write("data/ocean_month.nc-20150630"), format="NETCDF3_64BIT_OFFSET")
    write_netcdf(project.write("data/scan.mvol"), format="NETCDF4")
    write_hdf4(project.write("data/granule.L2"))
    write_raster(project.write("data/B04"))
    expected = {path.name: BOX for path in (project.folder / "data").iterdir()}
    project.write("data/gfs.t00z.pgrb2.0p25.f006", grib())
    project.write("data/ds.maxt.bin", b"****0000000179****\nYGUZ98 KWBN 292156\r\r\n" + grib())
    project.write("data/noise.bin", bytes(range(256)))
    expected |= {"gfs.t00z.pgrb2.0p25.f006": GRIB_BOX, "ds.maxt.bin": GRIB_BOX, "noise.bin": None}
    for opened in (8, 0):
        summary = project.summary("scan", "data")
        assert (summary["opened"], summary["unrecognised"]) == (opened, {".bin": 1})
        assert boxes(project) == expected
    project.write("data/noise.bin", grib())
    summary = project.summary("scan", "data")
    assert (summary["opened"], summary["unrecognised"]) == (1, {})
    assert boxes(project)["noise.bin"] == GRIB_BOX


def test_first_bytes_are_not_read_for_a_listing_or_another_workflow(project):
    path = write_netcdf(project.write("data/wrfout_d01"))
    project.write("names.txt", f"{path}\n")
    project.configure(source={"name": "text_file", "path": "names.txt"})
    assert project.run()["opened"] == 0
    assert boxes(project) == {"wrfout_d01": None}
    project.catalog.unlink()
    project.configure({"facets": {"extraction_methods": ["media_type"]}})
    assert project.run()["opened"] == 0
    assert boxes(project) == {"wrfout_d01": None}


def test_an_offline_file_is_not_opened_for_its_first_bytes(project):
    with open(path := project.write("data/wrfout_d01"), "wb") as file:
        file.truncate(2_000_000)
    if path.stat().st_blocks:
        pytest.skip("this file system has no sparse files")
    summary = project.summary("scan", "data")
    assert (summary["opened"], summary["offline"], summary["failed"]) == (0, 1, 0)


def test_a_file_with_another_formats_suffix_goes_to_the_right_reader(project):
    for name in ("four.hdf", "four.nc"):
        write_hdf4(project.write(f"data/{name}"))
    write_netcdf(project.write("data/five.hdf"), format="NETCDF4")
    write_netcdf(project.write("data/three.grd"))
    project.write("data/zipped.nc.gz", gzip.compress(write_netcdf(project.write("a")).read_bytes()))
    expected = {path.name: BOX for path in (project.folder / "data").iterdir()}
    project.write("data/grib.nc", grib())
    for opened in (6, 0):
        summary = project.summary("scan", "data")
        counts = [summary[name] for name in ("opened", "no_time", "no_box", "unrecognised")]
        assert counts == [opened, 2, 0, {}]
        assert boxes(project) == expected | {"grib.nc": GRIB_BOX}


def test_a_tiff_with_another_name_is_read_only_if_it_is_placed(project):
    write_raster(project.write("data/placed"))
    whole = (project.folder / "data/placed").read_bytes()
    # A camera's raw file is a TIFF too, and GDAL may be unable to open it.
    project.write("data/photo.cr2", b"II*\0\x10\0\0\0CR\2\0" + bytes(200))
    project.write("data/copy.dat", whole)
    summary = project.summary("scan", "data")
    assert (summary["failed"], summary["unrecognised"]) == (0, {".cr2": 1})
    assert boxes(project) == {"placed": BOX, "copy.dat": BOX, "photo.cr2": None}


def test_a_picture_is_read_again_when_its_world_file_arrives(project):
    write_raster(project.write("data/map.png"), "PNG")
    project.scanner("scan", "data")
    assert boxes(project)["map.png"] is None
    assert project.summary("scan", "data")["opened"] == 0
    world = project.write("data/map.pgw", "1\n0\n0\n-1\n8.5\n47.5\n")
    project.write("data/map.prj", pytest.importorskip("pyproj").CRS(4326).to_wkt("WKT1_ESRI"))
    assert ".png" not in project.summary("scan", "data")["unrecognised"]
    assert boxes(project)["map.png"] == BOX
    world.unlink()
    project.scanner("scan", "data")
    assert boxes(project)["map.png"] is None


def test_the_summary_counts_what_is_missing_and_audit_lists_it(project):
    write_netcdf(project.write("data/whole.nc"))
    write_raster(project.write("data/timeless.tif"))
    write_netcdf(project.write("data/placeless.nc"))
    with pytest.importorskip("netCDF4").Dataset(project.folder / "data/placeless.nc", "a") as file:
        file["lon"].units = "furlong"
    project.write("data/a.xyz", "1 2 3")
    for _ in range(2):
        summary = project.summary("scan", "data")
        counts = [summary[name] for name in ("no_time", "no_box", "unrecognised", "failed")]
        assert counts == [1, 1, {".xyz": 1}, 0]
    assert findings(project, "no_time") == ["timeless.tif"]
    assert findings(project, "no_box") == ["placeless.nc"]
    assert "`lon` has the unit `furlong`" in project.scanner("audit", status=1).stdout
    write_netcdf(project.folder / "data/placeless.nc")
    assert project.summary("scan", "data")["no_box"] == 0


def test_an_items_dimensions_count_the_time_steps_of_all_its_files(project):
    for day in range(2):
        write_netcdf(project.write(f"data/run_{day}.nc"), day)
    steps = [{"name": "regex", "inputs": {"regex": "/(?P<run>run)_"}}, "netcdf"]
    project.configure({"facets": {"extraction_methods": steps, "aggregation_facets": ["run"]}})
    project.run()
    (item,) = project.records("items").values()
    assert item["properties"]["dimensions"] == {"time": 2, "lat": 2, "lon": 2}


@pytest.mark.realdata
def test_a_scan_with_no_config_gets_every_expected_time_and_box(project, real_data):
    with open(real_data / "expected.tsv") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    assert rows
    project.scanner("scan", "-q", *{real_data / row["path"].partition("/")[0] for row in rows})
    assets, lacking = project.assets(), {"no_time": [], "no_box": []}
    for row in rows:
        body = assets[name := row["path"].rpartition("/")[2]]
        facets = body["properties"]
        assert facets.get("ongoing", False) == (row["end"] == "open"), name
        for end in ("start", "end"):
            # Records have whole seconds, and some rows give only the day.
            time = row[end][:19].removeprefix("open")
            found = facets.get(f"{end}_datetime") or facets.get("datetime", "")
            assert found[: len(time) or None] == time, name
        box = row["bbox"] and json.loads(row["bbox"])
        if "radar site" in row["how_it_is_known"]:
            margins = np.subtract(body["bbox"], box) * [-1, -1, 1, 1]
            assert ((margins > 1) & (margins < 6)).all(), name
        elif "crop lies inside" in row["how_it_is_known"]:
            assert (np.subtract(body["bbox"], box) * [1, 1, -1, -1] > 0).all(), name
        else:
            assert body.get("bbox", "") == (box and pytest.approx(box, abs=0.01)), name
        lacking["no_time"] += [name] * (not row["start"])
        lacking["no_box"] += [name] * (not box)
    assert {check: findings(project, check) for check in lacking} == {
        check: sorted(names) for check, names in lacking.items()
    }

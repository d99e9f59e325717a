import csv
import datetime as dt
import json
import re

import pytest

from scanner_core.testing import run_plugin
from scanner_netcdf import NetCdf

pytestmark = [pytest.mark.realdata, pytest.mark.filterwarnings("ignore:numpy.ndarray size changed")]

OURS = re.compile(r".*(\.nc|\.HDF5|snow.*\.h5|wrfout_.*)$")

# West and east of those that neither circle the globe nor hold a pole.
REGIONAL = {
    "g.e11_LENS": (320.5625 - 360, 325.0625 - 360),
    "pr_NAM-22": (-152.37605, -43.95084),
    "sfcwind_E-OBS": (-25, 37.625),
    "ahccd": (-123.1, -78.2),
}


def expected_range(known):
    if known["has_time_bounds"] and known["time_bounds_max"]:
        end = dt.datetime.fromisoformat(known["time_bounds_max"]) - dt.timedelta(seconds=1)
        ends = known["time_bounds_min"], end.isoformat()
    elif known["time_first"]:
        ends = known["time_first"], known["time_last"]
    else:
        ends = [known["coverage_attributes"].get(f"time_coverage_{n}") for n in ("start", "end")]
    return [each and f"{each[:19]}Z" for each in ends]


def expected_box(name, latitude):
    if not latitude:
        return None
    bounds = latitude["bounds"]
    if bounds and bounds["min"] <= latitude["min"] and bounds["max"] >= latitude["max"]:
        latitude = bounds
    west, east = next((arc for n, arc in REGIONAL.items() if name.startswith(n)), (-180, 180))
    return pytest.approx([west, latitude["min"], east, latitude["max"]], abs=1e-4)


def test_every_real_netcdf_file_agrees_with_netcdf4(project, real_data):
    import netCDF4

    project.scanner("scan", "-q", real_data / "netcdf")
    assets = project.assets()
    files = json.loads((real_data / "netcdf-expected.json").read_text())["files"]
    assert len(files) == 27
    for path, known in files.items():
        body = assets[name := path.rpartition("/")[2]]
        facets = body["properties"]
        assert [facets.get("start_datetime"), facets.get("end_datetime")] == expected_range(known)
        assert facets.get("calendar") == (known["time_first"] and (known["calendar"] or "standard"))
        assert body.get("bbox") == expected_box(name, known["latitude"]), name
        variables = [each for each in facets["variables"] if "/" not in each["name"]]
        assert [each["name"] for each in variables] == known["data_variables"]
        with netCDF4.Dataset(real_data / "netcdf" / path) as file:
            assert facets.keys() >= set(file.ncattrs())
            assert facets.get("history") == getattr(file, "history", None)
            for each in variables:
                own = file[each["name"]]
                assert (each["units"], each["dimensions"]) == (own.units, list(own.dimensions))


def test_the_real_zarr_store_agrees_with_xarray(project, real_data):
    import xarray

    project.scanner("scan", real_data / "netcdf/zarr")
    body = project.assets()["trajectory.zarr"]
    dataset = xarray.open_zarr(body["location"], decode_times=False)
    assert [each["name"] for each in body["properties"]["variables"]] == list(dataset.data_vars)
    assert body["properties"]["dimensions"] == dict(dataset.sizes)
    # Its coordinates were never written: they hold NetCDF's default fill value.
    assert all((dataset[name] > 9e36).all() for name in ("time", "lat", "lon"))
    assert not {"bbox", "start_datetime"} & {*body, *body["properties"]}


@pytest.mark.parametrize("folder", ["conventions", "made"])
def test_files_in_other_conventions_have_the_expected_time_and_box(real_data, folder):
    result = run_plugin(NetCdf(), real_data / folder)
    with open(real_data / "expected.tsv") as file:
        rows = [row for row in csv.DictReader(file, delimiter="\t") if OURS.match(row["path"])]
    assert len(rows) == 10
    for row in (each for each in rows if each["path"].startswith(folder)):
        body = result.assets[name := row["path"].partition("/")[2]]
        for end in ("start", "end"):
            time = body["properties"].get(f"{end}_datetime", "")
            assert time[: len(row[end][:19]) or None] == row[end][:19], name
        box = row["bbox"] and pytest.approx(json.loads(row["bbox"]), abs=0.01)
        assert body.get("bbox", "") == box, name
        missing = {"no_time": not row["start"], "no_box": not row["bbox"]}
        assert set(result.findings.get(name, ())) == {check for check in missing if missing[check]}

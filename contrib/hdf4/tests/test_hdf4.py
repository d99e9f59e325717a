import numpy as np
import pytest

from scanner_core.testing import check_contract, run_plugin
from scanner_hdf4 import Hdf4

pytestmark = pytest.mark.filterwarnings("ignore:numpy.ndarray size changed")

GRID = """GROUP=GRID_1
XDim=2
YDim=2
UpperLeftPointMtrs=(0.000000,5559752.598333)
LowerRightMtrs=(1111950.519667,4447802.078667)
Projection=GCTP_SNSOID
ProjParams=(6371007.181000,0,0,0,0,0,0,0,0,0,0,0,0)
END_GROUP=GRID_1
"""
CORE = "".join(
    f'OBJECT = RANGE{name}\n NUM_VAL = 1\n VALUE = "{value}"\nEND_OBJECT = RANGE{name}\n'
    for name, value in (
        ("BEGINNINGDATE", "2022-02-02"),
        ("BEGINNINGTIME", "10:05:00.000000"),
        ("ENDINGDATE", "2022-02-02"),
        ("ENDINGTIME", "10:10:00.000000"),
    )
)
SWATH = {"Latitude": [[1, 2], [3, -999]], "Longitude": [[179, 180], [-179, -999]]}


def write(project, name, arrays, attributes=(), external=None):
    from pyhdf.SD import SD, SDC

    path = project.write(f"data/{name}")
    file = SD(str(path), SDC.WRITE | SDC.CREATE | SDC.TRUNC)
    for key, text in dict(attributes).items():
        setattr(file, key, text)
    for number, (key, values) in enumerate(arrays.items()):
        dataset = file.create(key, SDC.FLOAT32, (2, 2))
        for axis, dimension in enumerate(("YDim:Grid", "XDim:Grid")):
            dataset.dim(axis).setname(dimension)
        if external:
            dataset.setexternalfile(str(external), 16 * number)
        dataset[:] = np.float32(values)
        dataset.endaccess()
    file.end()
    return path


def test_a_scan_reads_a_grid_and_its_inventory(project):
    documents = {"StructMetadata.0": GRID, "CoreMetadata.0": CORE[:90], "CoreMetadata.1": CORE[90:]}
    path = write(project, "a", {"snow": np.ones((2, 2))}, documents | {"title": "Snow"})
    path.rename(path.with_name("névé.hdf4"))
    project.scanner("scan", "data")
    body = project.assets()["névé.hdf4"]
    facets = body["properties"]
    assert body["bbox"] == pytest.approx([0, 40, 15.56, 50], abs=0.01)
    assert (facets["start_datetime"], facets["end_datetime"]) == (
        "2022-02-02T10:05:00Z",
        "2022-02-02T10:10:00Z",
    )
    assert facets["variables"] == [{"name": "snow", "dimensions": ["YDim", "XDim"]}]
    assert facets.keys() & {"title", *documents} == {"title"}


def test_a_swath_is_placed_unless_its_coordinates_are_in_another_file(project):
    write(project, "inside.hdf", SWATH)
    write(project, "outside.hdf", SWATH, external=project.folder / "raw")
    result = run_plugin(Hdf4(), project.folder / "data")
    assert result.assets["inside.hdf"]["bbox"] == [179, 1, -179, 3]
    assert "bbox" not in result.assets["outside.hdf"]
    assert "no valid pair of values in this file" in result.findings["outside.hdf"]["no_box"]


def test_a_damaged_file_fails_with_its_cause_and_hdf5_is_declined(project):
    whole = write(project, "a.hdf", SWATH).read_bytes()
    files = {
        "cut.hdf": whole[:-200],
        "short.hdf": whole[:20],
        "text.hdf": "text",
        "5.hdf": b"\x89HDF",
    }
    failures = run_plugin(Hdf4(skip_hdf5=True), files).failures
    assert {name: cause.partition(":")[0] for name, cause in failures.items()} == {
        "cut.hdf": "the file is truncated",
        "short.hdf": "the file is truncated",
        "text.hdf": "not HDF4",
    }


@pytest.mark.realdata
def test_a_real_modis_tile(real_data):
    [path] = (real_data / "conventions").glob("MOD10A2*.hdf")
    body = run_plugin(Hdf4(), {"a.hdf": path.read_bytes()}).assets["a.hdf"]
    assert body["bbox"] == pytest.approx([-117.49, 30, -92.38, 40], abs=0.01)
    assert body["properties"]["start_datetime"] == "2022-02-02T00:00:00Z"
    assert body["properties"]["end_datetime"] == "2022-02-09T23:59:59Z"


def test_a_track_is_placed_by_the_tables_that_hold_its_coordinates(project):
    from pyhdf.HDF import HC, HDF
    from pyhdf.VS import VS

    path = write(project, "track.hdf", {}, {"StructMetadata.0": 'SwathName="Track"'})
    tables = VS(file := HDF(str(path), HC.WRITE))
    for name, values in (("Latitude", [1.0, 2.0]), ("Longitude", [3.0, 4.0])):
        tables.storedata(name, values, HC.FLOAT32, name, "")
    tables.end()
    file.close()
    assert run_plugin(Hdf4(), path.parent).assets["track.hdf"]["bbox"] == [3, 1, 4, 2]


def test_it_keeps_the_contract(project):
    check_contract(Hdf4(), {"a.hdf": write(project, "a.hdf", SWATH).read_bytes()})

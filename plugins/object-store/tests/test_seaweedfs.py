import os
from concurrent.futures import ThreadPoolExecutor

import pytest

from scanner_core.testing import check_contract
from scanner_object_store.input import ObjectStore

pytestmark = pytest.mark.services


def fill(s3, bucket, objects):
    s3.create_bucket(Bucket=bucket)
    # SeaweedFS fails writes that race to make a bucket's first volume.
    s3.put_object(Bucket=bucket, Key=min(objects), Body=b"first")
    with ThreadPoolExecutor(4) as threads:
        list(threads.map(lambda k: s3.put_object(Bucket=bucket, Key=k, Body=objects[k]), objects))


@pytest.mark.realdata
def test_a_bucket_gives_the_same_facets_as_the_folder(project, s3, real_data):
    folder = real_data / "netcdf"
    files = [path for path in folder.rglob("*") if path.is_file()]
    fill(s3, "real", {f"netcdf/{path.relative_to(folder)}": path.read_bytes() for path in files})
    project.scanner("scan", "--quiet", folder, "s3://real/netcdf")
    local, remote = {}, {}
    for body in project.records("assets").values():
        side = remote if body["location"].startswith("s3://") else local
        body["properties"].pop("series_id", None)  # It is a digest of the location.
        side[body["filename"]] = body["properties"], body.get("bbox"), body.get("size")
    assert len(local) == 28
    assert sum(bool(box) for _, box, _ in local.values()) > 15
    assert remote == local


def test_five_thousand_keys_are_all_found_and_then_followed(project, s3):
    keys = [f"flat/{n:04}" for n in range(2500)] + [f"deep/{n % 50}/é {n}+" for n in range(2500)]
    fill(s3, "many", dict.fromkeys([*keys, "flat/", "bare/"], b""))
    assert project.summary("scan", "--quiet", "s3://many")["added"] == 5000
    assert {each["location"] for each in project.records("assets").values()} == {
        f"s3://many/{key}" for key in keys
    }
    s3.delete_object(Bucket="many", Key=keys[1500])
    s3.put_object(Bucket="many", Key=keys[-1], Body=b"new")
    summary = project.summary("scan", "--quiet", "s3://many")
    assert [summary[count] for count in ("removed", "changed", "unchanged")] == [1, 1, 4998]


def test_the_input_keeps_the_contract(project, s3, monkeypatch):
    for name, value in project.environment.items():
        monkeypatch.setenv(name, value)
    fill(s3, "contract", {"a": b"1", "d/empty": b"", "d/s/.zgroup": b"{}", "d/é": b"x" * 300_000})
    check_contract(ObjectStore(url="s3://contract"))


def test_wrong_keys_and_a_missing_bucket_are_named(project, s3):
    assert "No such object or bucket" in project.scanner("scan", "s3://absent", status=1).stderr
    project.environment["AWS_SECRET_ACCESS_KEY"] = "a-wrong-secret"
    assert "signature" in project.scanner("scan", "s3://ready", status=1).stderr


@pytest.mark.filterwarnings("ignore:numpy.ndarray size changed")
def test_the_header_of_a_500_mb_object_costs_under_two_percent(project, s3):
    import netCDF4
    import numpy

    path = project.folder / "large.nc"
    with netCDF4.Dataset(path, "w") as file:
        axes = {"time": None, "lat": 360, "lon": 720}
        for name, units in zip(
            axes, ("days since 2000-01-01", "degrees_north", "degrees_east"), strict=True
        ):
            file.createDimension(name, axes[name])
            file.createVariable(name, "f8", name).units = units
        file["lat"][:], file["lon"][:] = numpy.linspace(-60, 60, 360), numpy.linspace(0, 90, 720)
        values, field = file.createVariable("tas", "f4", tuple(axes)), numpy.ones((360, 720))
        for day in range(490):
            file["time"][day], values[day] = day, field
    size = os.path.getsize(path)
    s3.create_bucket(Bucket="large")
    with open(path, "rb") as file:
        s3.put_object(Bucket="large", Key="large.nc", Body=file)
    path.unlink()
    project.scanner("scan", "--quiet", "s3://large")
    body = project.assets()["large.nc"]
    assert body["properties"]["end_datetime"].startswith("2001-05-04")
    assert body["bbox"] == [0, -60, 90, 60]
    assert size > 500_000_000
    assert 0 < s3.relay.received < size * 0.02

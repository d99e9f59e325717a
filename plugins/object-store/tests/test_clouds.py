"""Google's driver is replaced by one that has its interface, and a folder behind it."""

import hashlib
from importlib.util import find_spec

import pytest

DRIVER = """
from datetime import UTC, datetime
from fsspec.implementations.dirfs import DirFileSystem
from fsspec.implementations.local import LocalFileSystem

class Local(LocalFileSystem):
    def info(self, path, **options):
        found = super().info(path, **options)
        mtime = found["mtime"]
        return found | {"mtime": datetime.fromtimestamp(mtime, UTC), "etag": str(mtime)}

class GCSFileSystem(DirFileSystem):
    def __init__(self, folder, **options):
        super().__init__(folder, Local())
"""


def test_a_driver_lists_reads_and_notices_changes(project):
    project.write("site/gcsfs.py", DRIVER)
    project.environment["PYTHONPATH"] = str(project.folder / "site")
    data = bytes(range(256)) * 2000
    for name, content in {
        "a": data,
        "d/empty": b"",
        "d/s.zarr/.zgroup": b"{}",
        "d/s.zarr/0": b"1",
    }.items():
        project.write(f"cloud/b/{name}", content)
    source = {"name": "object_store", "url": "gs://b", "workflow": "main"}
    source["storage_options"] = {"folder": str(project.folder / "cloud")}
    workflow = {"facets": {"extraction_methods": ["checksum"]}}
    project.write("scanner.yml", {"inputs": [source], "workflows": {"main": workflow}})
    project.run()
    assets = project.assets()
    assert sorted(each["location"] for each in assets.values()) == [
        "gs://b/a",
        "gs://b/d/empty",
        "gs://b/d/s.zarr",
    ]
    assert assets["a"]["properties"]["checksum"] == hashlib.sha256(data).hexdigest()
    project.write("cloud/b/a", data[::-1])
    assert project.run()["changed"] == 1


@pytest.mark.skipif(bool(find_spec("adlfs")), reason="the driver is installed")
def test_a_missing_driver_is_named(project):
    assert "pip install adlfs" in project.scanner("scan", "az://container", status=2).stderr

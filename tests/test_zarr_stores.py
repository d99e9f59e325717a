import pytest

from scanner_builtins.inputs.file_system import FileSystem
from scanner_core import store_entry


def entry(project, name):
    return store_entry(FileSystem(path=project.folder), str(project.folder / name))


@pytest.mark.parametrize("marker", [".zgroup", ".zarray", ".zmetadata"])
def test_a_stray_marker_does_not_make_a_store(project, marker):
    for name in (marker, "a.nc", "real.zarr/.zgroup"):
        project.write(f"data/{name}", "{}")
    assert entry(project, "data") is None


def test_links_that_loop_inside_a_store_end_and_are_named(project):
    store = project.write("s.zarr/.zgroup", "{}").parent
    assert entry(project, "s.zarr").error is None
    for name, target in {"a": ".", "b": ".", "c": "c"}.items():
        (store / name).symlink_to(target)
    assert "s.zarr/a loops back" in entry(project, "s.zarr").error


def test_a_store_changes_with_its_coordinates_but_not_its_data(project):
    project.write("s/.zgroup", "{}")
    for name in ("day", "tas"):
        project.write(f"s/{name}/.zarray", "{}")
        project.write(f"s/{name}/.zattrs", '{"_ARRAY_DIMENSIONS": ["day"]}')
    before = entry(project, "s").tag
    project.write("s/tas/0", "1")
    assert entry(project, "s").tag == before
    project.write("s/day/0", "1")
    assert entry(project, "s").tag != before

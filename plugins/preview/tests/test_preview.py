import json
import shutil

import netCDF4
import numpy as np
import pytest
import rasterio

from scanner_core import run

pytestmark = pytest.mark.filterwarnings("ignore::rasterio.errors.NotGeoreferencedWarning")
NORTH_IS_HIGH = np.repeat(np.arange(600, 0, -1, dtype="int16")[:, None], 300, axis=1)


def publish(project, indexers=("preview",), path="data"):
    outputs = [{"name": "stac", "path": "out"}]
    run(project.configure({"indexers": list(indexers)}, {"path": path}, outputs=outputs, workers=1))
    images = {}
    for file in (project.folder / "out/main/items").glob("*.json"):
        assets = json.loads(file.read_bytes())["assets"]
        if "thumbnail" in assets:
            with rasterio.open(file.parent / assets["thumbnail"]["href"]) as image:
                images[assets["data"]["title"]] = image.read()
    assert len(list(project.folder.glob("out/main/items/*.png"))) == len(images)
    return images


def write_tiff(path, values, **options):
    layout = {"count": 1, "dtype": values.dtype, "height": len(values), "width": len(values[0])}
    with rasterio.open(path, "w", driver="GTiff", **layout | options) as image:
        image.write(values, 1, window=((0, len(values)), (0, len(values[0]))))


def test_rasters_and_grids_get_a_thumbnail_with_north_up(project):
    values = NORTH_IS_HIGH.copy()
    values[:, :30] = -1
    write_tiff(project.write("data/a.tif"), values, nodata=-1)
    with netCDF4.Dataset(project.write("data/b.nc"), "w") as file:
        for name, length in (("time", 2), ("lat", 600), ("lon", 300)):
            file.createDimension(name, length)
            file.createVariable(name, "f4", (name,))[:] = np.arange(length)
        file.createVariable("t", "i2", ("time", "lat", "lon"), fill_value=-1)[0] = values[::-1]
    netCDF4.Dataset(project.write("data/no_grid.nc"), "w").close()
    images = publish(project)
    assert (set(images), project.failures()) == ({"a.tif", "b.nc"}, [])
    for grey, alpha in images.values():
        assert grey.shape == (200, 100)
        assert (grey[0, 50], grey[-1, 50], alpha[9, 0], alpha[9, 50]) == (255, 0, 0, 255)


def test_previews_leave_with_their_items_and_with_the_indexer(project):
    write_tiff(project.write("data/a.tif"), NORTH_IS_HIGH)
    shutil.copy(project.folder / "data/a.tif", project.folder / "data/b.tif")
    assert set(publish(project)) == {"a.tif", "b.tif"}
    (project.folder / "data/a.tif").unlink()
    assert set(publish(project)) == {"b.tif"}
    assert publish(project, indexers=()) == {}


def test_a_huge_grid_is_skipped_and_a_damaged_file_fails(project):
    huge = {"height": 40_000, "width": 40_000, "tiled": True, "sparse_ok": True}
    write_tiff(project.write("data/huge.tif"), NORTH_IS_HIGH, **huge)
    project.write("data/bad.tif", "II*\0 and no more")
    assert publish(project) == {}
    assert "decompress" in project.assets()["huge.tif"]["properties"]["skipped"]["preview"]
    assert [failure.uri.rpartition("/")[2] for failure in project.failures()] == ["bad.tif"]


@pytest.mark.realdata
@pytest.mark.parametrize(("folder", "least"), [("landsat", 3), ("netcdf", 10), ("formats", 3)])
def test_real_files_get_thumbnails(project, real_data, folder, least):
    assert len(publish(project, path=str(real_data / folder))) >= least
    assert project.failures() == []

"""Reads a coarse sample of a file's values, as masked bands with north at the top."""

import math
import warnings
from typing import Any

import numpy as np

from scanner_core import ScannerError

_MOST_VALUES = 500_000_000
"""To decompress for one preview. A small file can declare far more."""


class TooLargeError(Exception):
    pass


def sample(data: bytes, format: str, size: int) -> Any:
    """Return one band or three, or None if the file holds no grid."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # They concern georeferencing and odd fill values.
        try:
            return _netcdf(data, size) if format == "NetCDF" else _raster(data, format, size)
        except OSError as error:
            if "no raster dataset" not in str(error):  # Such as GRIB on a reduced Gaussian grid.
                raise
            return None


def _raster(data: bytes, driver: str, size: int) -> Any:
    import rasterio  # type: ignore[import-untyped]

    if not data:
        raise ScannerError("the file is empty")
    with (
        rasterio.Env(GDAL_CACHEMAX=64_000_000),
        rasterio.MemoryFile(data) as file,
        file.open(driver=driver) as image,
    ):
        colours = [each.name for each in image.colorinterp]
        rgb = [colours.index(c) + 1 for c in ("red", "green", "blue") if c in colours]
        indexes, step = rgb if len(rgb) == 3 else [1], _step(image.shape, size)
        coarsest = max((each for each in image.overviews(1) if each <= step), default=1)
        _check(image.height * image.width * len(indexes) // coarsest**2)
        shape = len(indexes), *(math.ceil(each / step) for each in image.shape)
        bands = image.read(indexes, out_shape=shape, masked=True)
        is_south_up = image.transform.e > 0 and not image.transform.is_identity
    return bands[:, ::-1] if is_south_up else bands


def _netcdf(data: bytes, size: int) -> Any:
    import netCDF4

    with netCDF4.Dataset("preview", memory=data) as dataset:
        if (variable := _main_variable(dataset)) is None:
            return None
        *others, rows, columns = variable.dimensions
        chunks = variable.chunking()
        depth = math.prod(chunks[:-2]) if isinstance(chunks, list) else 1
        _check(math.prod(variable.shape[-2:]) * depth)
        every = slice(None, None, _step(variable.shape[-2:], size))
        values = np.ma.asarray(variable[(*[0] * len(others), every, every)])
        if rows.lower().startswith(("lon", "x")) and columns.lower().startswith(("lat", "y")):
            values, rows = values.T, columns
        axis = dataset.variables.get(rows)
        is_north_up = axis is not None and axis.ndim == 1 and axis[0] > axis[-1]
    return (values if is_north_up else values[::-1])[np.newaxis]


def _main_variable(dataset: Any) -> Any:
    """Return the gridded variable with the most dimensions that describes no other variable."""
    variables = dataset.variables.values()
    auxiliary = {
        name
        for each in variables
        for attribute in ("coordinates", "bounds", "climatology", "ancillary_variables")
        for name in str(getattr(each, attribute, "")).split()
    }
    grids = [
        each
        for each in variables
        if each.ndim >= 2
        and each.size
        and min(each.shape[-2:]) > 1
        and np.dtype(each.dtype).kind in "fiu"
        and each.name not in auxiliary
        and not each.name.endswith(("_bnds", "_bounds", "_bound"))
        and not any("time" in name.lower() for name in each.dimensions[-2:])
    ]
    return max(grids, key=lambda each: each.ndim, default=None)


def _step(shape: tuple[int, ...], size: int) -> int:
    return math.ceil(max(shape) / size)


def _check(values: int) -> None:
    if values > _MOST_VALUES:
        raise TooLargeError(f"it would decompress more than {_MOST_VALUES:,} values")

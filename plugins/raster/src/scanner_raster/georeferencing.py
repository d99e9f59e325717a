"""A raster's transform, CRS and RPCs, from its header or else from the text files beside it.

GDAL opens those files through rasterio's `opener` but gets no lines from them, so they are parsed
here. Each function raises ValueError for a file that is malformed.
"""

import re
from typing import Any

import rasterio  # type: ignore[import-untyped]
from rasterio.rpc import RPC  # type: ignore[import-untyped]

from scanner_raster.formats import Sidecars


def transform_of(image: Any, sidecars: Sidecars) -> Any:
    if not image.transform.is_identity:
        return image.transform
    if not (text := sidecars.text(*sidecars.world_endings)):
        return None
    try:
        a, d, b, e, x, y = map(float, text.replace(",", ".").split()[:6])
    except ValueError:
        raise ValueError("the world file does not hold six numbers") from None
    # A world file locates the centre of the first pixel, and a transform its corner.
    return rasterio.Affine(a, b, x - (a + b) / 2, d, e, y - (d + e) / 2)


def crs_of(image: Any, sidecars: Sidecars, has_transform: bool) -> Any:
    if crs := image.crs or image.gcps[1]:
        return crs
    text = sidecars.text(".prj", ".PRJ") if has_transform else ""
    if text:
        return rasterio.CRS.from_wkt(text)
    # GDAL gives no CRS to the latitudes and longitudes of a NetCDF file that it converts.
    tags = image.tags()
    is_geographic = any(
        tags.get(f"{name}#units") == "degrees_north" for name in ("lat", "latitude")
    )
    is_projected = any(f"{name}#units" in tags for name in ("y", "rlat"))
    return (
        rasterio.CRS.from_epsg(4326)
        if has_transform and is_geographic and not is_projected
        else None
    )


def rpcs_of(image: Any, sidecars: Sidecars) -> Any:
    if image.rpcs or not (text := sidecars.text("_RPC.TXT", "_rpc.txt")):
        return image.rpcs
    values: dict[str, str] = {}
    for name, number in re.findall(r"(?m)^([A-Z_]+?)(?:_\d+)?: *(\S+)", text):
        values[name] = f"{values.get(name, '')} {number}"  # Coefficients are listed in order.
    try:
        return RPC.from_gdal(values)
    except KeyError as error:
        raise ValueError(f"the RPC file lacks {error}") from None

"""A GeoTIFF's header."""

import math
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import rasterio  # type: ignore[import-untyped]

from scanner_core import Asset, Facets, ScannerError
from scanner_raster.outline import control_points_box, outline

_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_NAME = "asset.tif"
# Files beside this one would change the result without the catalog knowing.
_ALONE = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR", "GDAL_PAM_ENABLED": "NO"}
_TIME_TAGS = ("ACQUISITIONDATETIME", "ACQUISITION_DATETIME", "ACQUISITION_DATE", "TIFFTAG_DATETIME")


def describe(asset: Asset) -> Facets:
    with _opened(asset) as image:
        facets: Facets = {
            "shape": {"height": image.height, "width": image.width},
            "bands": list(_bands(image)),
        }
        points, points_crs = image.gcps
        if not image.transform.is_identity:
            facets["transform"] = dict(zip("abcdef", image.transform, strict=False))
            if image.crs:
                facets |= outline(image.crs.to_wkt(), image.transform, image.width, image.height)
        elif points and points_crs:
            facets |= control_points_box(points_crs.to_wkt(), points)
        if crs := image.crs or points_crs:
            code = crs.to_authority()
            facets["crs"] = ":".join(code) if code else crs.to_wkt(version="WKT2_2019")
            is_cog = image.tags(ns="IMAGE_STRUCTURE").get("LAYOUT") == "COG"
            profile = "; profile=cloud-optimized" if is_cog else ""
            facets["media_type"] = f"image/tiff; application=geotiff{profile}"
        return facets | _time(image)


@contextmanager
def _opened(asset: Asset) -> Iterator[Any]:
    def opener(path: str, mode: str = "rb") -> BinaryIO:
        if path != _NAME:
            raise FileNotFoundError(path)
        return asset.open()

    with asset.open() as file:
        if (start := file.read(4)) not in _SIGNATURES:
            raise ScannerError(
                "not a TIFF: it lacks the signature" if start else "the file is empty"
            )
        size = file.seek(0, 2)
    try:
        with warnings.catch_warnings(), rasterio.Env(**_ALONE):
            warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
            # Through an opener, GDAL sees these bytes alone, and no name to take for a URL.
            with rasterio.open(_NAME, driver="GTiff", opener=opener) as image:
                if size < (needed := _end_of_pixels(image)):
                    raise ScannerError(
                        f"the file is truncated: it has {size:,} of {needed:,} bytes"
                    )
                yield image
    except rasterio.errors.RasterioError as error:
        cause = re.sub(rf"\S*{re.escape(_NAME)}:? ?", "", str(error))
        raise ScannerError(f"the TIFF is truncated or damaged: {cause}") from error


def _end_of_pixels(image: Any) -> int:
    """Give where the last block ends, which is the end of the file as nearly all are written."""
    height, width = image.block_shapes[-1]
    block = f"{(image.width - 1) // width}_{(image.height - 1) // height}"
    parts = (
        image.get_tag_item(f"BLOCK_{part}_{block}", "TIFF", image.count)
        for part in ("OFFSET", "SIZE")
    )
    return sum(int(each or 0) for each in parts)


def _bands(image: Any) -> Iterator[Facets]:
    for index, data_type, nodata, name, unit, scale, offset in zip(
        image.indexes,
        image.dtypes,
        image.nodatavals,
        image.descriptions,
        image.units,
        image.scales,
        image.offsets,
        strict=True,
    ):
        band = {"index": index, "data_type": data_type, "name": name or None, "unit": unit or None}
        band["nodata"] = nodata if nodata is None or math.isfinite(nodata) else str(nodata)
        if (scale, offset) != (1, 0):
            band |= {"scale": scale, "offset": offset}
        yield {key: value for key, value in band.items() if value is not None}


def _time(image: Any) -> Facets:
    tags = {
        name.upper(): value for name, value in (image.tags() | image.tags(ns="IMAGERY")).items()
    }
    for name in _TIME_TAGS:
        # Blanks or zeros stand for a time that is not known.
        if re.search("[1-9]", text := tags.get(name, "")):
            return {"datetime": re.sub(r"^(\d{4}):(\d\d):", r"\1-\2-", text.strip())}
    return {}

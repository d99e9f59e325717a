"""The `preview` indexer."""

from collections.abc import Sequence

import attrs

from scanner_core import Content, Facets, Indexer, Size, hookimpl, option

# GDAL is allowed one driver for a file, and none that refers to other files or hosts.
_FORMATS = {
    **dict.fromkeys(("tif", "tiff", "gtiff", "cog"), "GTiff"),
    **dict.fromkeys(("grib", "grib1", "grib2", "grb", "grb1", "grb2"), "GRIB"),
    **dict.fromkeys(("nc", "nc3", "nc4", "cdf"), "NetCDF"),
    "jp2": "JP2OpenJPEG",
}


@attrs.define
class Preview(Indexer):
    """Makes a small PNG of a raster or a gridded file, which STAC outputs publish as `thumbnail`.

    Returns the facet `preview`. The image is stored once for each content.
    """

    max_size: Size = option("A larger content is recorded as skipped.", 250_000_000)
    size: int = option("The image's longer side, in pixels, at most.", 256)

    hooks_version = 1
    result_version = 1

    def __attrs_post_init__(self) -> None:
        if not 16 <= self.size <= 2048:
            raise ValueError("size must be from 16 to 2048")

    @hookimpl
    def variant(self, name: str) -> str | None:
        return _FORMATS.get(name.rpartition(".")[2].lower())

    @hookimpl
    def index(self, contents: Sequence[Content]) -> Sequence[Facets | Exception]:
        from scanner_preview.drawing import to_png
        from scanner_preview.sampling import TooLargeError, sample

        results: list[Facets | Exception] = []
        for content in contents:
            try:
                if (bands := sample(content.data, content.variant, self.size)) is not None:
                    content.attachments["preview"] = to_png(bands)
                results.append({} if bands is None else {"preview": True})
            except TooLargeError as error:
                results.append({"skipped": {"preview": str(error)}})
            except Exception as error:
                results.append(error)
        return results

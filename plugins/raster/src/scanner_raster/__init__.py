"""The `raster` extraction method, for GeoTIFF and Cloud Optimized GeoTIFF."""

from pathlib import Path

import attrs

from scanner_core import Asset, ExtractionMethod, Facets, hookimpl

PRESET = Path(__file__).with_name("raster.yml")


@attrs.frozen
class Raster(ExtractionMethod):
    """Reads the header of a GeoTIFF.

    Gives `crs`, `shape`, `transform`, `bands`, `datetime`, the box and the footprint.
    """

    reads_content = True
    libraries = ("pyproj", "rasterio")

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets:
        from scanner_raster.geotiff import describe

        return describe(asset)

"""The `grib` extraction method."""

from pathlib import Path

import attrs

from scanner_core import Asset, ExtractionMethod, Facets, hookimpl

PRESET = Path(__file__).with_name("grib.yml")


@attrs.frozen
class Grib(ExtractionMethod):
    """Reads the header of each message of a GRIB file, edition 1 or 2.

    Gives `variables`, the range of valid times, the box, `reference_datetime`, `centre`,
    `grid_type`, `edition` and `message_count`.
    """

    reads_content = True
    libraries = ("eccodes",)

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets:
        from scanner_grib.fields import describe
        from scanner_grib.messages import headers

        with asset.open() as file:
            return describe(headers(file))

"""The `footprint` method."""

from typing import Literal

import attrs

from scanner_core import Asset, ExtractionMethod, Facets, ScannerError, footprint, hookimpl, option

Order = Literal["lat_lon", "lon_lat"]


@attrs.frozen
class Footprint(ExtractionMethod):
    """Turns a facet that holds an outline into the asset's footprint and box, if it is there."""

    facet: str = option(
        "Pairs of numbers, separated by commas or spaces. A list of such texts is several outlines."
    )
    order: Order = option("Which number of a pair comes first.")

    hooks_version = 1
    result_version = 1

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets:
        given = facets.pop(self.facet, None) or []
        texts = given if isinstance(given, list) else [given]
        return footprint(*(ring(str(text), self.order) for text in texts))


def ring(text: str, order: Order) -> list[tuple[float, float]]:
    """Return the points of an outline as longitude, latitude."""
    try:
        numbers = [float(each) for each in text.replace(",", " ").split()]
        points = list(zip(numbers[::2], numbers[1::2], strict=True))
    except ValueError:
        raise ScannerError(f"the footprint is not pairs of numbers: {text[:80]}") from None
    return points if order == "lon_lat" else [(x, y) for y, x in points]

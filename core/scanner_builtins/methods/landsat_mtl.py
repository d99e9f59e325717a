"""The `landsat_mtl` method."""

import re

import attrs

from scanner_core import Asset, ExtractionMethod, Facets, ScannerError, hookimpl, to_time

_LARGEST = 1_000_000
_NUMBERS = {
    "eo:cloud_cover": "CLOUD_COVER",
    "view:sun_azimuth": "SUN_AZIMUTH",
    "view:sun_elevation": "SUN_ELEVATION",
    "view:off_nadir": "ROLL_ANGLE",
}


@attrs.frozen
class LandsatMtl(ExtractionMethod):
    """Returns the time, cloud cover, angles and DOI in a Landsat MTL file: text, JSON or XML."""

    hooks_version = 1
    result_version = 1
    reads_content = True

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets:
        text = asset.read(_LARGEST).decode("latin-1")
        date, clock = _value(text, "DATE_ACQUIRED"), _value(text, "SCENE_CENTER_TIME")
        if not (date and clock):
            raise ScannerError("not a Landsat MTL file: no DATE_ACQUIRED and SCENE_CENTER_TIME")
        found: Facets = {
            name: float(value) for name, key in _NUMBERS.items() if (value := _value(text, key))
        }
        if found.get("eo:cloud_cover", 0) < 0:  # It was not calculated.
            del found["eo:cloud_cover"]
        # STAC's angles have no sign.
        if found.get("view:sun_azimuth", 0) < 0:
            found["view:sun_azimuth"] = round(found["view:sun_azimuth"] + 360, 8)
        if "view:off_nadir" in found:
            found["view:off_nadir"] = abs(found["view:off_nadir"])
        if doi := _value(text, "DIGITAL_OBJECT_IDENTIFIER"):
            found["sci:doi"] = doi.removeprefix("https://doi.org/")
        return found | {"datetime": to_time(f"{date}T{clock}")}


def _value(text: str, key: str) -> str | None:
    """Return a key's first value. That of a level 2 product comes before its source's."""
    found = re.search(rf'\b{key}"?\s*[=:>]\s*"?([^"<,\s]+)', text)
    return found[1] if found else None

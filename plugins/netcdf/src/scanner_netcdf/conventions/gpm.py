"""The products of NASA's GPM and TRMM missions, whose headers are lists of `key=value;`."""

import re

from scanner_core import Facets, to_box
from scanner_netcdf.convention import Convention
from scanner_netcdf.header import as_numbers
from scanner_netcdf.layout import Layout
from scanner_netcdf.periods import coverage_time

_SIDES = ("West", "South", "East", "North")


class Gpm(Convention):
    priority = -20

    def time(self, layout: Layout) -> Facets | None:
        header = _fields(layout.text("FileHeader"))
        return coverage_time(header.get("StartGranuleDateTime"), header.get("StopGranuleDateTime"))

    def place(self, layout: Layout) -> Facets | None:
        for attributes in (layout.attributes, *layout.groups.values()):
            header = _fields(str(attributes.get("GridHeader")))
            if edges := as_numbers([header.get(f"{side}BoundingCoordinate") for side in _SIDES]):
                return {"bbox": to_box(edges)}
        return None


def _fields(text: str) -> dict[str, str]:
    return dict(re.findall(r"(\w+)=([^;\n]*)", text))

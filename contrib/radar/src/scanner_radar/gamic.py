"""The HDF5 volumes of GAMIC's signal processors, often named `.mvol`."""

import re
from typing import TYPE_CHECKING, Any

from scanner_core import Facets
from scanner_netcdf import Convention
from scanner_radar.coverage import number, scan_place, sweep_time

if TYPE_CHECKING:
    from scanner_netcdf import Layout


class Gamic(Convention):
    def recognises(self, layout: "Layout") -> bool:
        return "scan0/how" in layout.groups and "where" in layout.groups

    def time(self, layout: "Layout") -> Facets | None:
        return sweep_time([str(each.get("timestamp")) for each in _sweeps(layout)])

    def place(self, layout: "Layout") -> Facets | None:
        site = layout.groups["where"]
        reach = max(
            number(each, "bin_count") * number(each, "range_step") * number(each, "range_samples")
            for each in _sweeps(layout)
        )
        return scan_place(number(site, "lat"), number(site, "lon"), reach)


def _sweeps(layout: "Layout") -> list[Any]:
    return [each for path, each in layout.groups.items() if re.fullmatch(r"scan\d+/how", path)]

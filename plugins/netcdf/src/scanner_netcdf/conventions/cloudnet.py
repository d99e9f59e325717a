"""Daily files, such as Cloudnet's, that count from the midnight of a date in their attributes."""

import re

from scanner_core import Facets
from scanner_netcdf.convention import Convention
from scanner_netcdf.layout import Layout
from scanner_netcdf.periods import axis_time

_UNITS = re.compile(r"(?i)(?:decimal |fractional )?(hour|minute|second)s (?:since|from) midnight")


class Cloudnet(Convention):
    priority = -10

    def recognises(self, layout: Layout) -> bool:
        return "year" in layout.attributes and "time" in layout.by_path

    def time(self, layout: Layout) -> Facets | None:
        axis = layout.by_path["time"]
        year, month, day = map(layout.number, ("year", "month", "day"))
        unit = _UNITS.fullmatch(axis.units.removesuffix(" UTC"))
        if not (unit and year and year > 1000 and month and day):
            return None
        units = f"{unit[1]}s since {year:.0f}-{month:.0f}-{day:.0f}"
        return axis_time(axis.with_units(units))

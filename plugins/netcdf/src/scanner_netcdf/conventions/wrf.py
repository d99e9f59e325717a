"""The Weather Research and Forecasting model, and the files of its preprocessor."""

import re
from collections.abc import Iterable

import numpy as np

from scanner_core import Facets
from scanner_netcdf.boxes import pair_place
from scanner_netcdf.convention import Convention, Undetermined
from scanner_netcdf.header import Variable
from scanner_netcdf.layout import Layout
from scanner_netcdf.periods import array_variable, stamp_time

_PAIRS = (("XLAT", "XLONG"), ("XLAT_M", "XLONG_M"))
_IDEALISED, _LATITUDE_LONGITUDE = 0, 6


class Wrf(Convention):
    def recognises(self, layout: Layout) -> bool:
        found = layout.by_path
        return "XLAT" in found or "XLAT_M" in found or ("Times" in found and "Itime" not in found)

    def time(self, layout: Layout) -> Facets | None:
        if not (times := layout.find("Times")):
            return None
        stamps = times.texts()
        if stamps and all(each.startswith("0000-00-00") for each in stamps):
            raise Undetermined("`Times` is all zeros, as in a file of static fields")
        return stamp_time(stamps, dimensions=times.dimensions if len(times.shape) > 1 else ())

    def place(self, layout: Layout) -> Facets | None:
        if (kind := layout.number("MAP_PROJ")) == _IDEALISED:
            raise Undetermined("`MAP_PROJ` is 0, as in an idealised run")
        for names in _PAIRS:
            lat, lon = map(layout.find, names)
            if lat and lon and (facets := pair_place(*_without_repeats(lat, lon))):
                x, y = layout.number("DX"), layout.number("DY")
                if x and y and kind != _LATITUDE_LONGITUDE:
                    return facets | {"grid_spacing": {"x": x, "y": y, "units": "m"}}
                return facets
        return None

    def coordinates(self, layout: Layout) -> Iterable[Variable | None]:
        return [v for v in layout.variables if re.fullmatch(r"Times|XTIME|XL(AT|ONG)(_.)?", v.name)]


def _without_repeats(lat: Variable, lon: Variable) -> tuple[Variable, Variable]:
    """The grid is written at every time, but differs only in a moving nest."""
    if len(lat.shape) != 3 or lat.shape != lon.shape or lat.shape[0] < 2:
        return lat, lon
    grids = [[each.values(rows) for each in (lat, lon)] for rows in (slice(1), slice(-1, None))]
    if not np.array_equal(grids[0], grids[1]):
        return lat, lon
    return array_variable(grids[0][0][0], {}), array_variable(grids[0][1][0], {})

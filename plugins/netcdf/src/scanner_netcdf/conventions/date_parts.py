"""Times that are split into variables such as `year`, `month` and `day`."""

import math

import numpy as np

from scanner_core import Facets
from scanner_netcdf.convention import Convention
from scanner_netcdf.header import Variable
from scanner_netcdf.layout import Layout, topmost
from scanner_netcdf.periods import coverage_time, joined

_LIMITS = {
    "year": (1700, 2300),
    "month": (1, 12),
    "day": (1, 31),
    "hour": (0, 23),
    "minute": (0, 59),
    "second": (0, 60),
}
_MOST_TIMES = 1_000_000


class DateParts(Convention):
    priority = -47

    def time(self, layout: Layout) -> Facets | None:
        spans = topmost((v for v in layout.variables if _part(v) in _LIMITS), _range)
        return joined(spans) if spans else None


def _part(variable: Variable) -> str:
    return variable.name.lower().removeprefix("dtcur-")  # SURFEX's current date


def _range(variables: list[Variable]) -> Facets | None:
    by_name = {_part(each): each for each in variables}
    year, columns = by_name.get("year"), []
    if not year or len(year.shape) > 1 or math.prod(year.shape) > _MOST_TIMES:
        return None
    for name, (low, high) in _LIMITS.items():
        part = by_name.get(name)
        if not part or part.is_axis or part.shape != year.shape:
            break
        values = np.floor(part.values().ravel())
        columns.append(np.where((low <= values) & (values <= high), values, np.nan))
    if len(columns) < 2:  # A year alone may be that of anything, such as a dam's building.
        return None
    rows = np.column_stack(columns)
    if not (stamps := rows[~np.isnan(rows).any(1)].astype(int).tolist()):
        return None
    return coverage_time(*("".join(f"{n:02}" for n in each(stamps)) for each in (min, max)))

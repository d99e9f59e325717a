"""A time variable that gives its origin in words, and not as the units that CF asks for."""

import re
from contextlib import suppress

from scanner_core import Facets
from scanner_netcdf.cf.times import is_named_like_time
from scanner_netcdf.convention import Convention
from scanner_netcdf.header import Variable
from scanner_netcdf.layout import Layout, topmost
from scanner_netcdf.periods import UnreadableTime, axis_time, extremes, joined
from scanner_netcdf.time_units import is_duration_unit, is_time_unit, unit_of

_LABELS = ("long_name", "standard_name", "description", "Description", "comment")
_SINCE = re.compile(
    r"(?i)\b((?:milli)?seconds|minutes|hours|days) (?:elapsed )?since "
    r"(\d{4}-\d\d?-\d\d?(?:[T ]\d\d?:\d\d(?::\d\d(?:\.\d+)?)?)?) ?(?:Z|UTC|GMT)?(?:[.)]|$)"
)
_ORIGINS = (
    (re.compile(r"(?i)unix|posix"), "second", "1970-01-01", (1e8, 4e9)),
    (re.compile(r"(?i)modified julian|\bmjd\b"), "day", "1858-11-17", (15_000, 90_000)),
    (re.compile(r"(?i)^(?:years?|yr)$|(?:decimal|fractional).year"), "year", "0-1-1", (1700, 2300)),
)
"""Each has its unit, and the values that show that no other unit is meant."""


class DescribedTime(Convention):
    priority = -45

    def time(self, layout: Layout) -> Facets | None:
        spans = topmost(filter(is_named_like_time, layout.variables), _first_time)
        return joined(spans) if spans else None


def _first_time(variables: list[Variable]) -> Facets | None:
    for each in sorted(variables, key=lambda each: each.name.lower() != "time"):
        if not is_time_unit(each.units) and (units := _units(each)):
            with suppress(UnreadableTime):  # Words are a weak hint. The finding is `no_time`.
                if facets := axis_time(each.with_units(units)):
                    return facets
    return None


def _units(variable: Variable) -> str | None:
    labels = [variable.name, variable.units, *map(variable.text, _LABELS)]
    own = unit_of(variable.units) if is_duration_unit(variable.units) else ""
    for found in filter(None, map(_SINCE.search, labels)):
        return f"{own or found[1]} since {found[2]}"
    for words, unit, origin, (low, high) in _ORIGINS:
        ends = any(map(words.search, labels)) and extremes(variable)
        if ends and low < ends[0] <= ends[1] < high:
            return f"{unit}s since {origin}"
    return None

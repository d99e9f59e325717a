"""A file's time range and calendar."""

import math
import re
import warnings
from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

import cftime

from scanner_core import Facets, time_span, to_time
from scanner_netcdf.header import Variable
from scanner_netcdf.layout import Layout, topmost

_UNITS = re.compile(r"(?i)(\w+)\s+(?:since|after|from)\s+(-?\d.*)")
_CDO_UNITS = "day as %Y%m%d.%f"
_CALENDARS = {"365_days": "365_day", "360_days": "360_day", "no_leap": "noleap", "utc": "standard"}
_COVERAGE = (
    ("time_coverage_start", "time_coverage_end"),
    ("start_datetime", "end_datetime"),
    ("time_coverage_begin", "time_coverage_stop"),
)
_RANGE = ("start_datetime", "end_datetime")


def time_facets(layout: Layout, attributes: Mapping[str, Any]) -> Facets:
    axes = [each for each in layout.variables if _is_time(each, layout)]
    read = partial(_best, layout)
    # In a swath product, a group's `time` is only the midnight that its offsets count from.
    spans = (
        topmost([each for each in axes if not each.group], read)
        or _coverage(attributes)
        or topmost(axes, read)
    )
    if len(spans) < 2:
        return spans[0] if spans else {}
    ends = (min(each[_RANGE[0]] for each in spans), max(each[_RANGE[1]] for each in spans))
    return spans[0] | dict(zip(_RANGE, ends, strict=True))


def _is_time(variable: Variable, layout: Layout) -> bool:
    units = variable.text("units")
    if not (_UNITS.fullmatch(units) or units == _CDO_UNITS):
        return False
    # A field of dates, such as the onset of melting, is data.
    return (
        variable in layout.coordinates
        or variable.name.lower() == "time"
        or variable.text("standard_name") == "time"
        or variable.text("axis") == "T"
    )


def _best(layout: Layout, axes: list[Variable]) -> Facets | None:
    def rank(each: Variable) -> tuple[bool, ...]:
        role = each.text("standard_name")
        is_main = role == "time" or each.text("axis") == "T" or each.name.lower() == "time"
        is_other = role not in ("", "time")
        return is_other, not is_main, layout.bounds(each) is None, not each.is_axis

    ranked = sorted(axes, key=rank) if len(axes) > 1 else axes
    return next(filter(None, (_span(each, layout.bounds(each)) for each in ranked)), None)


def _coverage(attributes: Mapping[str, Any]) -> list[Facets]:
    for names in _COVERAGE:
        texts = {key: str(attributes.get(name)) for key, name in zip(_RANGE, names, strict=True)}
        # Words such as "present" and "unknown" say that there is no time.
        if found := {key: text for key, text in texts.items() if re.search(r"\d", text)}:
            return [found]
    return []


def _span(axis: Variable, bounds: Variable | None) -> Facets | None:
    calendar = axis.text("calendar") or "standard"
    units, edges = axis.text("units"), bounds and _extremes(bounds, axis.is_axis)
    # Bounds that were never filled in are all zero.
    if bounds and edges and edges[0] < edges[1]:
        ends: tuple[float, float] | None = edges
        units = bounds.text("units") if _UNITS.fullmatch(bounds.text("units")) else units
    else:
        ends = _extremes(axis, axis.is_axis)
    if not ends or calendar.lower() == "none":
        return None
    return {"calendar": calendar, **_range(ends, units, calendar, ends is edges)}


@lru_cache(maxsize=4096)
def _range(ends: tuple[float, float], units: str, calendar: str, is_bounded: bool) -> Facets:
    """The variables of a model run are cut at the same times, and cftime is slow."""
    try:
        first, last = _dates(ends, units, _CALENDARS.get(calendar.lower(), calendar.lower()))
        return time_span(first, last, bounds=is_bounded)
    except (ValueError, OverflowError, TypeError):
        # As a facet that is no time, this is listed as a failure and the rest is kept.
        unread = (f"{each:g} {units}, in the calendar {calendar}" for each in ends)
        return dict(zip(_RANGE, unread, strict=True))


def _extremes(variable: Variable, is_sorted: bool) -> tuple[float, float] | None:
    """Give the least and greatest value. An axis is sorted, so its two ends will do."""
    if is_sorted:
        ends = variable.values(slice(None, None, max(variable.shape[0] - 1, 1))).ravel().tolist()
        if ends and not math.isnan(sum(ends)):
            return min(ends), max(ends)
    found: list[float] = []
    for rows in variable.blocks():
        values = variable.values(rows)
        if (known := values[values == values]).size:
            found += known.min(), known.max()
    return (min(found), max(found)) if found else None


def _dates(numbers: tuple[float, float], units: str, calendar: str) -> list[Any]:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", cftime.CFWarning)  # Of year 0.
        if not (parts := _UNITS.fullmatch(units)):
            return [_date(n % 1, "days", to_time(f"{int(n):08d}"), calendar) for n in numbers]
        return [_date(number, parts[1].lower(), parts[2], calendar) for number in numbers]


def _date(number: float, unit: str, origin: str, calendar: str) -> Any:
    if not re.match(r"-?\d+-\d+-\d+", origin):
        origin = to_time(origin)
    # CF lets a zone go without its sign. cftime would drop it, and whatever follows two spaces.
    origin = re.sub(r"(:[\d.]+) (?=\d)", r"\1 +", " ".join(origin.split()))
    # cftime passes over a zone with a one-digit hour, as in the example that CF itself gives.
    origin = (
        re.sub(r"(?<=[\d ])( ?[+-])(\d)(:\d\d)?$", r"\g<1>0\2\3", origin)
        if ":" in origin
        else origin
    )
    if unit in ("ns", "nanosecond", "nanoseconds"):
        number, unit = number / 1e9, "seconds"
    elif unit in ("week", "weeks"):
        number, unit = 7 * number, "days"
    year_zero = True if re.match("0+-", origin) else None
    if unit.rstrip("s") not in ("month", "year"):
        return cftime.num2date(number, f"{unit} since {origin}", calendar, has_year_zero=year_zero)
    # cftime refuses these, as their length varies. Writers mean those of the calendar.
    start = _date(0, "days", origin, calendar)
    whole, part = divmod(number * (12 if unit.startswith("year") else 1), 1)
    this, following = (
        start.replace(year=start.year + month // 12, month=month % 12 + 1, day=1)
        for month in (start.month - 1 + int(whole), start.month + int(whole))
    )
    return this + (start - start.replace(day=1)) + (following - this) * part

"""Time steps and distances between times, in the calendars that models use."""

import re
from collections.abc import Mapping
from datetime import date, datetime, timedelta
from functools import lru_cache
from typing import Any

MINUTE, HOUR, DAY = 60, 3600, 86400
MONTH, YEAR = 2_629_800, 31_557_600
"""Their mean lengths. Comparisons allow half a step, which covers any calendar."""
REAL_CALENDARS = frozenset(("standard", "gregorian", "proleptic_gregorian", "julian"))

_DURATION = re.compile(
    r"P(?:(\d+)Y)?(?:(\d+)M)?(?:(\d+)D)?(?:T(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?)?"
)
_FREQUENCY = re.compile(r"[A-Za-z]{0,3}?(?:(\d*)hr|(day)|(mon)|(yr)|(dec)$)(?:[A-Z]\w*)?")
_FREQUENCY_FACETS = ("frequency", "table_id", "cmor_table", "table")
_DAYS_IN_400_YEARS = 146_097


def step_of(facets: Mapping[str, Any], filename: str) -> float | None:
    """Return the seconds between a file's times: by its header, else by its frequency's name."""
    if isinstance(step := facets.get("time_step"), str) and (found := _DURATION.fullmatch(step)):
        units = YEAR, MONTH, DAY, HOUR, MINUTE, 1
        return sum(float(n or 0) * u for n, u in zip(found.groups(), units, strict=True)) or None
    names = [name for facet in _FREQUENCY_FACETS if isinstance(name := facets.get(facet), str)]
    # A name's first part is its variable, which may be called `salmon`.
    return next(filter(None, map(_named_step, (*names, *filename.split("_")[1:-1]))), None)


@lru_cache(maxsize=1024)
def _named_step(name: str) -> float | None:
    """Read a CMIP or CORDEX frequency or table, such as `6hrLev`, `Amon` or `day`."""
    if "subhr" in name or not (found := _FREQUENCY.fullmatch(name)):
        return None
    if found[1] is not None:
        return int(found[1] or 1) * HOUR
    return (DAY, MONTH, YEAR, 10 * YEAR)[(found.lastindex or 0) - 2]


@lru_cache(maxsize=65536)
def seconds(time: str) -> int:
    """Count the seconds up to a record's time, which may be in year 0."""
    year = int(time[:4])
    day = date(2000 + year % 400, int(time[5:7]), int(time[8:10])).toordinal()
    clock = int(time[11:13]) * HOUR + int(time[14:16]) * MINUTE + int(time[17:19])
    return (day + year // 400 * _DAYS_IN_400_YEARS) * DAY + clock


@lru_cache(maxsize=16384)
def shifted(time: str, by: int) -> str:
    """Return a record's time some seconds later."""
    year = int(time[:4])
    moved = datetime.fromisoformat(f"{2000 + year % 400}{time[4:19]}") + timedelta(seconds=by)
    return f"{moved.year - 2000 + year - year % 400:04d}{moved.isoformat()[4:]}Z"


@lru_cache(maxsize=16384)
def uncovered(end: str, start: str, calendar: str) -> int:
    """Count the seconds between two times, without the days that a calendar may lack.

    Only the days next to `end` matter, since a longer distance is a gap in any calendar.
    """
    distance = seconds(start) - seconds(end) - 1
    if calendar in REAL_CALENDARS or start[:7] == end[:7]:
        return distance
    month, day = end[5:7], end[8:10]
    is_skipped = (month, day) == ("02", "28") or (calendar == "360_day" and day == "30")
    next_day = shifted(end, DAY)
    return distance - DAY if is_skipped and next_day[5:7] == month else distance


@lru_cache(maxsize=16384)
def precision(start: str, end: str) -> int:
    """Return the largest unit of which a range is a whole number, as a name's stamps make it."""
    if start[17:19] != "00" or end[17:19] != "59":
        return 1
    if start[14:16] != "00" or end[14:16] != "59":
        return MINUTE
    if start[11:13] != "00" or end[11:13] != "23":
        return HOUR
    if start[8:10] != "01" or end[8:10] < ("28" if end[5:7] == "02" else "30"):
        return DAY
    return YEAR if (start[5:7], end[5:7]) == ("01", "12") else MONTH

"""Columns of time and place, which both formats mark only by their labels."""

import datetime as dt
import re
from functools import lru_cache

from scanner_core import Facets, time_span, to_time

_UNIT = re.compile(r"(?i)\b(?:(s|secs?|seconds?)|(mins?|minutes?)|(h|hrs?|hours?)|(days?))\b")
_SECONDS = (1, 60, 3600, 86_400)
_SINCE = re.compile(r"(?i)\b(?:since|from) +(\d{4}-\d\d?-\d\d?(?:[ T]\d\d?:[\d:]+)?)")
_PLACE = re.compile(
    r"(?i)^\W*(?:(?:station|site|gps|aircraft|gin|ship)[ _])?"
    r"(?:(?P<latitude>lat|latitude)|(?P<longitude>long?|longitude))(?![a-z -]*wave)(?![a-z])"
)
# Instruments' names, such as GGLAT, LATC and FMS_LON, count only if their unit is the degree.
_CODED_PLACE = re.compile(
    r"(?i)^\s*(?!\w*(?:eq|sun|solar|mag|err|unc|std|delta))(?:\w+_)?[a-z]{0,3}?"
    r"(?:(?P<latitude>lat(?:itude)?)|(?P<longitude>lon(?:g|gitude)?))c?(?:_\w+)?"
    r"\s*[,(\[]\s*(?:decimal[ _])?(?:deg|°)"
)
_REVERSED = re.compile(
    r"(?i)(?:(?:deg[a-z]*\.?[ _]|° ?)(?:w|west|s|south)|deg(?-i:[WS]))\b(?!\W*(?:is |are )?neg)"
)


def place_role(label: str) -> str | None:
    """Return `latitude`, `longitude` or None."""
    found = _PLACE.search(label) or _CODED_PLACE.search(label)
    return found.lastgroup if found else None


@lru_cache(maxsize=256)
def place_sign(label: str) -> int:
    """Return -1 for a column that counts west or south."""
    return -1 if _REVERSED.search(label) else 1


def unit_seconds(label: str) -> int | None:
    """Return the length of the first unit of time in a label."""
    found = _UNIT.search(label.replace("_", " "))
    return _SECONDS[found.lastindex - 1] if found and found.lastindex else None


def stated_origin(label: str) -> dt.datetime | None:
    """Return the date in a label such as `days since 2007-03-14`."""
    found = _SINCE.search(label)
    return dt.datetime.fromisoformat(to_time(found[1])) if found else None


def counted_span(
    origin: dt.datetime, seconds: int, first: float, last: float, *, bounds: bool = False
) -> Facets:
    """Return the range between two counts of a unit. With `bounds`, the last is exclusive."""
    try:
        ends = [origin + dt.timedelta(seconds=seconds * each) for each in (first, last)]
    except OverflowError:
        raise ValueError(f"the times from {first} to {last} are not dates") from None
    return time_span(*ends, bounds=bounds)

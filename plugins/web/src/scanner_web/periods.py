"""The bars of the time histogram: whole days, months or years."""

from collections.abc import Callable
from datetime import UTC, date, datetime

from scanner_builtins.cql import LAST_TIME
from scanner_builtins.search import Matches, Query, Search, to_span
from scanner_core import Body, to_time

_MOST_BARS = 48
_PAST_ALL_TIMES = "~"

# For days, months and years: a time's number, that number as text, and how many go in a bar.
_UNITS: list[tuple[Callable[[str], int], Callable[[int], str], tuple[int, ...]]] = [
    (
        lambda time: date.fromisoformat(time[:10]).toordinal(),
        lambda day: date.fromordinal(day).isoformat(),
        (1, 2),
    ),
    (
        lambda time: int(time[:4]) * 12 + int(time[5:7]) - 1,
        lambda month: f"{month // 12:04d}-{month % 12 + 1:02d}",
        (1, 3, 6),
    ),
    (lambda time: int(time[:4]), lambda year: f"{year:04d}", (1, 2, 5, 10, 20, 50, 100, 250)),
]


def histogram(search: Search, matches: Matches, within: str) -> list[Body]:
    """Return bars for the time that the matches cover, or the part of it `within` a span."""
    if not (covered := search.time_range(matches)):
        return []
    span = to_span(within or "..")
    start, end = max(covered[0], span.start), min(covered[1], span.end)
    if end == LAST_TIME:  # The bars of a range that is ongoing stop at the present.
        closed = matches - search.find(Query(facets={"end_datetime": LAST_TIME}))
        end = max(start, to_time(datetime.now(UTC)), *(search.time_range(closed) or ()))
    periods = _periods(start, end)
    # Times sort as text, and "2005" comes just before the first second of that year.
    edges = [first for first, _ in periods] + [periods[-1][1] + _PAST_ALL_TIMES]
    return [
        {"first": first, "last": last, "count": count}
        for (first, last), count in zip(periods, search.histogram(matches, edges), strict=True)
    ]


def _periods(start: str, end: str) -> list[tuple[str, str]]:
    units = _UNITS[1:] if start < "0001" else _UNITS  # Python has no days in year 0.
    low, high, step, as_text = next(
        (number(start), number(end), step, as_text)
        for number, as_text, steps in units
        for step in steps
        if number(end) // step - number(start) // step < _MOST_BARS
    )
    firsts = range(low - low % step, high + 1, step)
    return [(as_text(max(first, low)), as_text(min(first + step - 1, high))) for first in firsts]

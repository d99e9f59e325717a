"""The dimensions of an item, from those of its assets."""

import datetime as dt
from collections import defaultdict
from typing import Any, NamedTuple

from scanner_core import Facets, time_range

_TOLERANCE = 0.15
"""The part of a step by which two axes may differ and still match, since months are unequal."""
_DAYS_IN_400_YEARS = 146_097


class Dimensions:
    """Counts the distinct time steps of some assets, and collects their other lengths."""

    def __init__(self) -> None:
        self._lengths: dict[str, set[int]] = defaultdict(set)
        self._steps: dict[str, set[tuple[str, str, int]]] = defaultdict(set)
        self._is_mapping = True

    def add(self, facets: Facets) -> None:
        lengths = facets.get("dimensions", {})
        if type(lengths) is not dict or any(type(each) is not int for each in lengths.values()):
            self._is_mapping = False
            return
        time_name = facets.get("time_dimension", "time")
        for name, length in lengths.items():
            self._lengths[name].add(length)
            if name == time_name and length and (times := time_range(facets)):
                self._steps[name].add((*times, length))

    def merged(self) -> dict[str, Any] | None:
        """Return each dimension's length, or None if the facet is not a mapping of lengths.

        A length on which the assets differ is a list, and an unknown number of time steps is None.
        """
        if not (self._is_mapping and self._lengths):
            return None
        return {name: self._length(name) for name in self._lengths}

    def _length(self, name: str) -> int | list[int] | None:
        if name in self._steps:
            return _count_steps([_Axis.of(*each) for each in self._steps[name]])
        lengths = sorted(self._lengths[name])
        return lengths if lengths[1:] else lengths[0]


class _Axis(NamedTuple):
    """The first and last time step of one file, in seconds."""

    first: float
    last: float
    length: int

    @classmethod
    def of(cls, start: str, end: str, length: int) -> "_Axis":
        first, last = _seconds(start), _seconds(end)
        if end.endswith(":59Z") and start.endswith(":00Z"):
            # These are bounds, so the last step begins one step before the end.
            return cls(first, last + 1 - (last + 1 - first) / length, length)
        return cls(first, last, length)

    @property
    def step(self) -> float:
        return (self.last - self.first) / max(self.length - 1, 1)

    def step_at(self, time: float) -> int | None:
        """Return the number of the step at a time, or None if it falls between two steps."""
        if not self.step:
            return 0 if time == self.first else None
        position = (time - self.first) / self.step
        return round(position) if abs(position - round(position)) <= _TOLERANCE else None


def _count_steps(axes: list[_Axis]) -> int | None:
    """Count shared steps once. Return None if overlapping files have different steps."""
    latest, *rest = sorted(axes, key=lambda axis: (axis.first, -axis.last))
    count = latest.length
    for axis in rest:
        if axis.first > latest.last + _TOLERANCE * latest.step:
            count, latest = count + axis.length, axis
            continue
        first, last = latest.step_at(axis.first), latest.step_at(axis.last)
        if first is None or last is None or last - first + 1 != axis.length:
            return None
        if last >= latest.length:
            count, latest = count + last + 1 - latest.length, axis
    return count


def _seconds(time: str) -> float:
    # `datetime` has no year 0, and the calendar repeats after 400 years.
    cycles, year = divmod(int(time[:4]), 400)
    moment = dt.datetime.fromisoformat(f"{2000 + year}{time[4:]}")
    return moment.timestamp() + cycles * _DAYS_IN_400_YEARS * 86_400

"""The union of many records' facets, times and boxes, in bounded memory."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import islice
from typing import Any

from scanner_builtins.aggregators.dimensions import Dimensions
from scanner_builtins.aggregators.volume import Volume
from scanner_core import Body, BoxUnion, Facets, as_text, time_range

MOST_VALUES = 100
TOO_MANY = "too_many_values"
"""The field in which an item names the facets that stay on its assets alone."""
RANGES = "ranges"
"""The field in which an item keeps the range of those of them that are numbers."""
_MOST_VARIABLES = 10_000
_AT_ONCE = 1000
_RANGE = ("start_datetime", "end_datetime")
_TEXT = frozenset((str,))


class Merged:
    """What some records have between them. `only` limits the facets that are looked at."""

    def __init__(
        self,
        bodies: Iterable[Body],
        only: Collection[str] | None = None,
        numbers: Collection[str] = (),
    ) -> None:
        self.count = 0
        self.volume: Volume | None = None
        self.ranges: dict[str, Body] = {}
        """The `minimum` and `maximum` of each facet in `numbers`."""
        self._numbers = numbers
        self.times: tuple[str, str] | None = None
        self.is_ongoing = False
        """The range has not ended, so the second of `times` is only a placeholder."""
        self.box: list[float] | None = None
        self.agreed: Facets = {}
        """The first value of each facet, which is the only one unless `_distinct` has it."""
        self._distinct: dict[str, dict[Any, Any] | None] = {}
        self._only = only
        self._dimensions: Dimensions | None = None
        self._boxes: BoxUnion | None = None
        self._geometries: list[Any] = []
        remaining = iter(bodies)
        while chunk := list(islice(remaining, _AT_ONCE)):
            self._add(chunk)
        self.box = self._boxes and self._boxes.box()
        self.is_ongoing &= self.times is not None

    @property
    def geometry(self) -> Any:
        """The footprint, if every record with a box has the same one."""
        return self._geometries[0] if len(self._geometries) == 1 else None

    def facets(self) -> Facets:
        """Return each facet's one value or its sorted values, leaving out those with too many."""
        facets = self.agreed.copy()
        for name, values in self._distinct.items():
            if values is None or name == "datetime":
                del facets[name]
            else:
                facets[name] = _sorted(values.values())
        if self._dimensions and (lengths := self._dimensions.merged()):
            facets["dimensions"] = lengths
        return facets

    def _add(self, bodies: list[Body]) -> None:
        self.count += len(bodies)
        if self._only is None and (sized := [body for body in bodies if "size" in body]):
            self.volume = self.volume or Volume()
            self.volume.add(sized)
        for name in self._numbers:
            self._add_range(name, bodies)
        for body in [body for body in bodies if "bbox" in body]:
            self._boxes = self._boxes or BoxUnion()
            self._boxes.add(body["bbox"])
            if len(self._geometries) < 2 and body.get("geometry") not in self._geometries:
                self._geometries.append(body.get("geometry"))
        if self._only is not None:
            for name in {name for body in bodies for name in body.get(TOO_MANY, ())}:
                self.agreed[name] = self._distinct[name] = None
        rows = [body["properties"] for body in bodies]
        if ranges := list(filter(None, (self.times, *map(time_range, rows)))):
            starts, ends = zip(*ranges, strict=True)
            self.times = min(starts), max(ends)
        self.is_ongoing |= any(row.get("ongoing") is True for row in rows)
        if self.count == 1 and self._only is None:  # Many items have one asset.
            self.agreed = {name: value for name, value in rows[0].items() if name not in _RANGE}
            return
        for name, values in self._columns(rows):
            if name == "dimensions" and self._only is None and self.count > 1:
                self._dimensions = self._dimensions or Dimensions()
                for row in rows:
                    self._dimensions.add(row)
            first = self.agreed.setdefault(name, values[0])
            if name in self._distinct or not _all_are(first, values):
                self._add_values(name, (first, *values))

    def _add_range(self, name: str, bodies: list[Body]) -> None:
        values = [*self.ranges.get(name, {}).values()]
        for body in bodies:
            value = body["properties"].get(name)
            values += value if type(value) is list else [value]
            values += body.get(RANGES, {}).get(name, {}).values()
        if numbers := [each for each in values if type(each) in (int, float)]:
            self.ranges[name] = {"minimum": min(numbers), "maximum": max(numbers)}

    def _columns(self, rows: list[Facets]) -> Iterator[tuple[str, Sequence[Any]]]:
        names = list(rows[0])
        if self._only is None and list(map(list, rows)).count(names) == len(rows):
            # Rows of one shape turn into columns without a Python loop over their values.
            columns = dict(zip(names, zip(*map(dict.values, rows), strict=True), strict=True))
        else:
            every = self._only if self._only is not None else {n: 0 for row in rows for n in row}
            columns = {n: v for n in every if (v := tuple(row[n] for row in rows if n in row))}
        for name in _RANGE:
            columns.pop(name, None)
        return iter(columns.items())

    def _add_values(self, name: str, values: Sequence[Any]) -> None:
        if (known := self._distinct.setdefault(name, {})) is None:
            return
        limit = _MOST_VARIABLES if name == "variables" else MOST_VALUES
        if _TEXT.issuperset(map(type, values)):
            known.update(zip(values, values, strict=True))
        else:
            for value in values:
                for each in value if type(value) is list else (value,):
                    known.setdefault(each if type(each) is str else (as_text(each),), each)
                if len(known) > limit:
                    break
        if len(known) > limit:
            self._distinct[name] = None


def _all_are(first: Any, values: Sequence[Any]) -> bool:
    if values.count(first) != len(values):
        return False
    # To Python, true equals 1.
    return first not in (0, 1) or all((type(v) is bool) == (type(first) is bool) for v in values)


def _sorted(values: Collection[Any]) -> list[Any]:
    """Sort numbers first, by value, and the rest as text."""
    return sorted(
        values, key=lambda v: (0, v, "") if isinstance(v, int | float) else (1, 0, as_text(v))
    )

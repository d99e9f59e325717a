"""The steps of a draft, and names for the facets that they give."""

import re
from collections.abc import Collection
from typing import Any

import attrs

Column = dict[int, str]
"""The text at one place in some assets' paths, by each asset's number in the sample."""

_FEWEST_ALIKE = 3
"""With fewer assets in a layout, one value does not show that a place never varies."""
_ENOUGH = 100
"""With fewer, the rest of the source may well have another value."""
_TELLING_VALUES = {
    "version": r"[vV]\d[\d._-]*|latest",
    "member": r"(?:\w+-)?r\d+i\d+p\d+(?:f\d+)?",
}


def literal(text: str) -> str:
    """Return a pattern for exactly this text."""
    return re.sub(r"[\\.^$*+?{}\[\]|()]", r"\\\g<0>", text)


@attrs.define
class DraftStep:
    """A `regex` step."""

    assets: list[int]
    pattern: str = ""
    facets: list[str] = attrs.Factory(list)
    """Those that are not times."""
    time_parts: list[str] = attrs.Factory(list)
    """Facets such as `year`."""
    gives_time: bool = False
    on_name: bool = False
    post_processors: list[dict[str, Any]] = attrs.Factory(list)

    def read_dates(self, keys: list[str], format: str | None) -> None:
        inputs = {"date_keys": keys} | ({"format": format} if format else {})
        self.post_processors.append({"name": "isodate_processor", "inputs": inputs})
        self.gives_time = True


@attrs.define
class Namer:
    """Assigns one name to the places that hold the same facet."""

    total: int
    is_whole: bool
    columns: dict[str, Column] = attrs.Factory(dict)

    def group(self, step: DraftStep, column: Column, anything: str, name: str) -> str:
        """Return the pattern for one place: a named group, unless its text never varies."""
        values, taken = set(column.values()), step.facets + step.time_parts
        if values == {""}:
            return ""
        name = next((m for m, p in _TELLING_VALUES.items() if _all_fit(p, values)), name)
        known = self._known(column, taken)
        if not known and name in self.columns and column.keys().isdisjoint(self.columns[name]):
            known = None if name in taken else name
        if not known and len(values) == 1 and len(column) >= min(_FEWEST_ALIKE, self.total):
            return literal(*values) if self.is_whole or len(column) >= _ENOUGH else anything
        names = (name, *(f"{name}_{n}" for n in range(2, len(self.columns) + 3)))
        name = known or next(each for each in names if each not in self.columns)
        step.facets.append(self.note(name, column))
        return f"(?P<{name}>{anything})"

    def note(self, name: str, column: Column) -> str:
        self.columns.setdefault(name, {}).update(column)
        return name

    def _known(self, column: Column, taken: Collection[str]) -> str | None:
        scores = {}
        for name in (each for each in self.columns if each not in taken):
            known = self.columns[name]
            if shared := column.keys() & known.keys():
                # A name repeats a folder.
                if (share := sum(known[n] == column[n] for n in shared) / len(shared)) > 0.98:
                    scores[name] = 1 + share
            else:
                # Another layout has the same values in another place.
                values = set(known.values()) - {""}
                if (share := sum(each in values for each in column.values()) / len(column)) > 0.5:
                    scores[name] = share
        return max(scores, key=scores.__getitem__, default=None)


def _all_fit(pattern: str, values: Collection[str]) -> bool:
    return all(re.fullmatch(pattern, each) for each in values)

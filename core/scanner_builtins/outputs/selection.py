"""The `include` and `exclude` options of outputs. Plugins may import this module."""

from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from typing import Any

import msgspec

from scanner_core import Body, Facets, Record, option

_TIMES = ("datetime", "start_datetime", "end_datetime", "ongoing")


def include_option() -> Any:
    return option("Write only these facets, and the time. `*` is a wildcard. Default: all.", [])


def exclude_option() -> Any:
    return option("Leave out these facets. `*` is a wildcard.", [])


class Selection:
    """The facets that an output writes. It is false if that is all of them."""

    def __init__(self, include: Sequence[str] = (), exclude: Sequence[str] = ()) -> None:
        self.include, self.exclude = include, exclude
        self.keeps = cache(self._keeps)

    def __bool__(self) -> bool:
        return bool(self.include or self.exclude)

    def facets(self, facets: Facets) -> Facets:
        return {name: value for name, value in facets.items() if self.keeps(name)}

    def body(self, body: Body, is_row: bool = False) -> Body:
        """Return a record's body with the selected facets, or a plain row with those columns."""
        if not self:
            return body
        if is_row:
            return self.facets(body)
        return body | {k: self.facets(body[k]) for k in ("properties", "summaries") if k in body}

    def records(self, records: list[Record], is_row: bool = False) -> list[Record]:
        if not self:
            return records
        return [Record(r.id, msgspec.json.encode(self.body(r.body, is_row))) for r in records]

    def _keeps(self, name: str) -> bool:
        if name in _TIMES:
            return True
        is_included = not self.include or any(fnmatchcase(name, each) for each in self.include)
        return is_included and not any(fnmatchcase(name, each) for each in self.exclude)

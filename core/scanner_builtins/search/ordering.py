"""Puts a set of records in order, reading no more than the pages that are asked for."""

from collections.abc import Iterator, Sequence

from scanner_builtins.search.index import Index
from scanner_builtins.search.store import Matches
from scanner_builtins.search.terms import Value, abbreviated, rank
from scanner_core import Record

Order = Sequence[tuple[str, bool]]
"""Fields, each with whether it descends. The last has a different value for each record."""
Place = Sequence[Value | None]
"""A record's values of those fields."""

_FEW = 64
_FEW_UNINDEXED = 2000
"""So many records are quicker to read and sort than to add to the index."""
_FEW_ON_SHELF, _UNIQUE = 8, ("id", "location")
"""So many records are quicker to read than a shelf on which each record has its own posting."""


def ordered(index: Index, matches: Matches, order: Order, after: Place = ()) -> Iterator[int]:
    """Yield numbers in order. A record sorts by its first value, and last if it has none."""
    (field, descending), *rest = order
    mark = after[0] if after else None
    for value, group in _groups(index, matches, field, descending, mark):
        if after and value == mark:
            yield from ordered(index, group, rest, after[1:]) if rest else ()
        elif not after or value is None or (mark is not None and _follows(value, mark, descending)):
            yield from ordered(index, group, rest) if len(group) > 1 else group


def place_of(index: Index, record: Record, order: Order) -> Place:
    held = index.terms([(0, record)], [field for field, _ in order])
    return [
        (max if descending else min)(map(abbreviated, held[field]), key=rank, default=None)
        for field, descending in order
    ]


def _follows(value: Value, mark: Value, descending: bool) -> bool:
    return rank(value) < rank(mark) if descending else rank(value) > rank(mark)


def _groups(
    index: Index, matches: Matches, field: str, descending: bool, mark: Value | None
) -> Iterator[tuple[Value | None, Matches]]:
    """Split records by value, in order. Those that come before `mark` may be left out."""
    left = matches.copy()
    if len(left) <= _FEW or (
        len(left) <= _FEW_UNINDEXED and not index.within(left).is_prepared([field])
    ):
        yield from _take(left, _read_postings(index, left, field), descending)
    else:
        for shelf in index.shelves(field, descending):
            end = shelf.first if descending else shelf.last
            if mark is not None and _follows(mark, end, descending):
                left -= shelf.members
            elif shelf.members.intersect(left):
                here = shelf.members & left
                is_sparse = field in _UNIQUE and len(here) <= _FEW_ON_SHELF
                postings = (
                    _read_postings(index, here, field) if is_sparse else index.postings(shelf)
                )
                yield from _take(left, postings, descending)
    if left:
        yield None, left


def _read_postings(index: Index, numbers: Matches, field: str) -> list[tuple[Value, Matches]]:
    """Return a field's postings in order, from the records themselves."""
    held = index.terms(index.records(numbers), [field])[field]
    postings = [(abbreviated(value), Matches(holders)) for value, holders in held.items()]
    return sorted(postings, key=lambda posting: rank(posting[0]))


def _take(
    left: Matches, postings: list[tuple[Value, Matches]], descending: bool
) -> Iterator[tuple[Value, Matches]]:
    for value, members in reversed(postings) if descending else postings:
        if group := members & left:
            left -= group
            yield value, group

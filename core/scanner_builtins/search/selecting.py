"""Turns conditions into the set of records that meet them."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any

from scanner_builtins import cql
from scanner_builtins.cql import Condition, Op, Predicate, Property, Shape, Time
from scanner_builtins.search.index import Index
from scanner_builtins.search.store import Matches
from scanner_builtins.search.terms import (
    EAST,
    END,
    GAPS,
    NORTH,
    SOUTH,
    START,
    WEST,
    Value,
    facets_of,
    fields,
    rank,
)
from scanner_core import Body, leaves

Meets = Callable[[Shape, Body], bool]
Verdict = tuple[Matches, Matches]
"""The records for which a condition is true, and those for which it is false."""

_BOX = (Property("geometry"), Property("bbox"))


def holding_text(index: Index, field: str, texts: Iterable[str]) -> Matches:
    """Return the records that hold one of some texts, or the number that it spells."""
    texts = list(texts)
    numbers = _numbers_in(texts)
    return index.holding(field, [*texts, *numbers]) | _with_range_around(index, field, numbers)


def in_one_member(index: Index, found: Matches, wanted: Mapping[str, Sequence[str]]) -> Matches:
    """Keep the records in which fields such as `symbols.name` and `symbols.kind` meet in one."""
    by_parent: dict[str, dict[str, set[object]]] = {}
    for field, texts in wanted.items():
        parent, _, key = field.rpartition(".")
        by_parent.setdefault(parent, {})[key] = {*texts, *_numbers_in(list(texts))}
    groups = {parent: keys for parent, keys in by_parent.items() if parent and len(keys) > 1}
    if not groups:
        return found

    def meets(member: Body, keys: dict[str, set[object]]) -> bool:
        return all(
            any(
                (str(v).lower() if type(v) is bool else v) in values
                for _, v in leaves("", member.get(key))
            )
            for key, values in keys.items()
        )

    def holds(facets: Body) -> bool:
        # Keys that themselves hold a dot have no members.
        members = (
            (list(_members(facets, parent.split("."))), keys) for parent, keys in groups.items()
        )
        return all(len(some) < 2 or any(meets(m, keys) for m in some) for some, keys in members)

    return Matches([number for number, record in index.records(found) if holds(fields(record))])


def _members(value: object, path: list[str]) -> Iterator[Body]:
    """Yield the mappings at a path, through any lists on the way."""
    if isinstance(value, list):
        for each in value:
            yield from _members(each, path)
    elif isinstance(value, dict):
        yield from _members(value.get(path[0]), path[1:]) if path else [value]


class Selector:
    def __init__(self, index: Index, field: Callable[[str], str], meets: Meets | None) -> None:
        self._index, self._field, self._meets = index, field, meets

    def in_time(self, span: Time) -> Matches:
        found = _overlapping(self._index, START, END, span.start, span.end)
        for shelf in self._index.shelves(GAPS):
            for gap, members in self._index.postings(shelf):
                first, _, last = str(gap).partition("/")
                if first <= span.start and span.end <= last:
                    found -= members
        return found

    def in_space(self, shape: Shape) -> Matches:
        west, south, east, north = shape.box
        east += 360 * (west > east)
        arcs = [
            _overlapping(self._index, WEST, EAST, west + turn, east + turn)
            for turn in (-360, 0, 360)
        ]
        found = Matches().union(*arcs) & _overlapping(self._index, SOUTH, NORTH, south, north)
        if self._meets:
            unsure = found if shape.geometry else found & self._index.having("geometry.type")
            records = self._index.records(unsure)
            found -= Matches([n for n, record in records if not self._meets(shape, record.body)])
        return found

    def meeting(self, condition: Condition) -> Verdict:
        live = self._index.live
        if isinstance(condition, bool):
            return (live, Matches()) if condition else (Matches(), live)
        if condition.op not in ("and", "or", "not"):
            return self._test(condition)
        parts: Any = condition.args
        trues, falses = zip(*map(self.meeting, parts), strict=True)
        if condition.op == "and":
            return live.intersection(*trues), Matches().union(*falses)
        if condition.op == "or":
            return Matches().union(*trues), live.intersection(*falses)
        return falses[0], trues[0]

    def _test(self, test: Op) -> Verdict:
        """Look up the usual tests. Try any other on each value, or else on each record."""
        index = self._index
        match test.op, sorted(test.args, key=lambda each: not isinstance(each, Property)):
            case "isnull", [Property(name) as subject]:
                known = index.having(WEST if subject in _BOX else self._field(name))
                return index.live - known, known
            case "=", [Property(name), str(text)]:
                field = self._field(name)
                true, known = holding_text(index, field, [text]), index.having(field)
            case "t_intersects" | "t_disjoint", [Property("datetime"), Time() as span]:
                true, known = self.in_time(span), index.having(START)
            case "s_intersects" | "s_disjoint", [subject, Shape() as shape] if subject in _BOX:
                true, known = self.in_space(shape), index.having(WEST)
            case op, _ if op in (*cql.TEMPORAL, *cql.SPATIAL, *cql.ARRAY, "isnull"):
                return self._by_record(test)
            case _ if len(cql.properties(test)) != 1:
                return self._by_record(test)
            case _:
                return self._by_value(test)
        return (known - true, true) if test.op.endswith("disjoint") else (true, known - true)

    def _by_value(self, test: Op) -> Verdict:
        (name,), passes = cql.properties(test), Predicate(test)
        found = {True: Matches(), False: Matches(), None: Matches()}
        index, field = self._index, self._field(name)
        for shelf in index.shelves(field):
            for term, members in index.postings(shelf):
                found[passes({name: index.whole(term)})] |= members
        inside = (number for number in _numbers_in(_literals(test)) if passes({name: number}))
        found[True] |= _with_range_around(index, field, inside)
        return found[True], found[False] - found[True]

    def _by_record(self, test: Op) -> Verdict:
        names, passes = cql.properties(test), Predicate(test)
        fields = {n: self._field(n) for n in names if n not in ("datetime", "geometry", "bbox")}
        found = {True: Matches(), False: Matches(), None: Matches()}
        for number, record in self._index.records(self._index.live):
            held = self._index.terms([(number, record)], fields.values())
            found[passes(facets_of(record, held, fields))].add(number)
        return found[True], found[False]


def _numbers_in(values: Iterable[object]) -> list[int | float]:
    texts = [text for text in map(str, values) if re.fullmatch(cql.NUMBER, text)]
    return [int(text) if _is_integer(text) else float(text) for text in texts]


def _is_integer(text: str) -> bool:
    return len(text) <= 20 and text.lstrip("+-").isdigit() and abs(int(text)) < 2**63


def _literals(test: Op) -> Iterator[object]:
    for each in cql.walk(test):
        if isinstance(each, tuple):
            yield from each
        elif isinstance(each, str | int | float):
            yield each


def _with_range_around(index: Index, field: str, numbers: Iterable[int | float]) -> Matches:
    """Return the collections whose summary of a field is a range that holds one of some numbers."""
    found = Matches()
    for number in numbers if index.namespace == "collections" else ():
        found |= _overlapping(index, f"{field}.minimum", f"{field}.maximum", number, number)
    return found


def _overlapping(index: Index, first: str, last: str, low: Value, high: Value) -> Matches:
    """Return the records whose range, from the field `first` to `last`, meets another range."""
    index.prepare([first, last])
    lowest, highest = rank(low), rank(high)
    begun = _passing(index, first, lambda value: rank(value) <= highest)
    return begun & _passing(index, last, lambda value: rank(value) >= lowest)


def _passing(index: Index, field: str, test: Callable[[Value], bool]) -> Matches:
    """Apply a test whose result changes at most once along the values' order."""
    found = Matches()
    for shelf in index.shelves(field):
        if test(shelf.first) != test(shelf.last):
            for value, members in index.postings(shelf):
                if test(value):
                    found |= members
        elif test(shelf.first):
            found |= shelf.members
    return found

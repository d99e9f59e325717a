"""A query, and what can be asked of the records that meet it."""

import os
import re
from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from itertools import islice

import attrs

from scanner_builtins import cql
from scanner_builtins.cql import QueryError, Shape, Time
from scanner_builtins.search.index import Index, Matches, open_index
from scanner_builtins.search.ordering import Order, Place, ordered, place_of
from scanner_builtins.search.selecting import Meets, Selector
from scanner_builtins.search.terms import EDGES, END, OWN_FIELDS, START, WEST, Value, rank
from scanner_core import Catalog, Namespace, Record, to_box, to_time
from scanner_core.cli import DEFAULT_CATALOG, to_namespace

MAX_WORDS = 16
MAX_WORD_LENGTH = 1000
MAX_SORT_FACETS = 8
_KEYS = {"assets": "location", "items": "id", "collections": "id"}
_ALIASES = {
    "collection": "collection_id",
    "item_id": "id",
    "symbol": "symbols.name",
    "symbols": "symbols.name",
    "license": "licenses",
    "licence": "licenses",
    "licences": "licenses",
}


class UnknownFacet(QueryError):
    """No record of the namespace has the facet."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


@attrs.frozen(kw_only=True)
class Query:
    """Conditions that a record must all meet."""

    facets: Mapping[str, str | Sequence[str]] = attrs.Factory(dict)
    """For each facet, a value, or several of which the record must have one."""
    time: str | None = None
    """`START/END`, with `..` for an open end, or one date. A record's range must overlap it."""
    bbox: str | Sequence[float] | None = None
    """West, south, east and north. A record's box must meet it."""
    text: str = ""
    """Words that must each be part of some value, in any case."""
    where: str | cql.Condition | None = None
    """CQL2 text, or a tree from `scanner_builtins.cql`."""


@contextmanager
def open_search(
    catalog: str | os.PathLike[str] = DEFAULT_CATALOG, namespace: str = "items"
) -> Iterator["Search"]:
    """Search one namespace. The block sees one state of the catalog, whatever runs write."""
    named = to_namespace(namespace)
    with Catalog(catalog) as opened, open_index(opened, named) as index:
        yield Search(opened, named, index)


class Search:
    """Made by `open_search`. `Matches` are sets: they have `len`, `&`, `|` and `-`."""

    def __init__(self, catalog: Catalog, namespace: Namespace, index: Index) -> None:
        self.catalog, self.namespace, self._index = catalog, namespace, index

    def facets(self) -> dict[str, int]:
        """Give each facet's name, and the most values that it may have."""
        return {name: size for name, size in self._index.fields.items() if name not in EDGES}

    def field(self, name: str, *, strict: bool = True) -> str:
        """Return the name in `facets` that a name means. If `strict`, it must be known.

        The name of a record's own field never means a facet, which is `properties.NAME`.
        """
        index, bare = self._index, name.removeprefix("properties.")
        for each in (name, name if bare in OWN_FIELDS else bare, _ALIASES.get(name, name)):
            if each in index.fields and index.is_held(each):
                return each
        if not strict or not index.live or name in (START, END):
            return name
        known = {each.lower(): each for each in self.facets() if each != name}
        close = " or ".join(f"'{known[each]}'" for each in get_close_matches(name.lower(), known))
        if f"properties.{name}" in known:
            close = f"'properties.{name}'"
        advice = f"Did you mean {close}?" if close else "`scanner search --facets` lists them."
        raise UnknownFacet(f"no {self.namespace[:-1]} has the facet '{name}'. {advice}", name)

    def find(
        self, query: Query | None = None, *, strict: bool = True, meets: Meets | None = None
    ) -> Matches:
        """Give the records that meet a query.

        Unless `strict`, an unknown facet is one that every record lacks. `meets` is an exact test
        of a shape against the body of each record whose box the shape's box meets.
        """
        query, found = query or Query(), self._index.live.copy()
        select = Selector(self._index, lambda name: self.field(name, strict=strict), meets)
        words = query.text.split()
        if len(words) > MAX_WORDS or any(len(word) > MAX_WORD_LENGTH for word in words):
            raise QueryError(
                f"the text is past the limit of {MAX_WORDS} words of {MAX_WORD_LENGTH:,} characters"
            )
        for name, wanted in query.facets.items():
            values = [wanted] if isinstance(wanted, str) else wanted
            try:
                found &= select.equal(self.field(name, strict=strict), values)
            except UnknownFacet:
                if (items := self._items_with(name, values)) is None:
                    raise
                found &= select.equal("item_id", items)
        if query.time is not None:
            found &= select.in_time(to_span(query.time))
        if query.bbox is not None:
            found &= select.in_space(_to_shape(query.bbox))
        if (where := query.where) is not None:
            found &= select.meeting(cql.parse(where) if isinstance(where, str) else where)[0]
        for word in words:
            found &= self._index.mentioning(word, found)
        return found

    def records(
        self, matches: Matches, sort: Sequence[str] = (), after: Place = ()
    ) -> Iterator[Record]:
        """Give records by the `sort` facets (`-NAME` descends), then by location or id.

        `after` is the `place` of the last record of the page before.
        """
        order = self._order(sort)
        if after and len(after) != len(order):
            raise QueryError("the page token is of a search with another order")
        numbers, size = ordered(self._index, matches, order, after), 32
        while chunk := list(islice(numbers, size)):
            yield from map(dict(self._index.records(chunk)).__getitem__, chunk)
            size = min(2 * size, 1024)

    def place(self, record: Record, sort: Sequence[str] = ()) -> Place:
        """Give a record's place in an order. It stays good while the catalog changes."""
        return place_of(self._index, record, self._order(sort))

    def having(self, facet: str) -> Matches:
        """Give the records that have a facet, or a `bbox`."""
        field = WEST if facet == "bbox" else self.field(facet, strict=False)
        return self._index.having(field) & self._index.live

    def sample(self, matches: Matches, count: int) -> Iterator[Record]:
        """Give up to `count` records, spread evenly, in no set order."""
        count = min(count, len(matches))
        numbers = (matches[at * len(matches) // count] for at in range(count))
        return (record for _, record in self._index.records(numbers))

    def counts(self, matches: Matches, facet: str) -> dict[Value, int]:
        """Count the records with each value of a facet, the most common first."""
        counts = self._postings(matches, self.field(facet))
        return dict(sorted(counts, key=lambda each: (-each[1], rank(each[0]))))

    def time_range(self, matches: Matches) -> tuple[str, str] | None:
        """Give the first and last second that the records cover."""
        first = next(self._postings(matches, START), None)
        last = next(self._postings(matches, END, descending=True), None)
        return (str(first[0]), str(last[0])) if first and last else None

    def histogram(self, matches: Matches, edges: Sequence[str]) -> list[int]:
        """Count the records that overlap each period from one time up to the next."""
        begun, ended = (self._before(matches, field, edges) for field in (START, END))
        return [started - over for started, over in zip(begun[1:], ended, strict=False)]

    def _before(self, matches: Matches, field: str, edges: Sequence[str]) -> list[int]:
        counts = [0] * len(edges)
        for shelf in self._index.shelves(field):
            if count := shelf.members.intersection_cardinality(matches):
                for at in range(bisect_right(edges, str(shelf.first)), len(edges)):
                    if edges[at] > str(shelf.last):
                        counts[at] += count
                    else:
                        lower = self._index.before(shelf, edges[at])
                        counts[at] += lower.intersection_cardinality(matches)
        return counts

    def _postings(
        self, matches: Matches, field: str, descending: bool = False
    ) -> Iterator[tuple[Value, int]]:
        for shelf in self._index.shelves(field, descending):
            if shelf.members.intersect(matches):
                postings = self._index.postings(shelf)
                for value, members in reversed(postings) if descending else postings:
                    if count := members.intersection_cardinality(matches):
                        yield value, count

    def _order(self, sort: Sequence[str]) -> Order:
        if len(sort) > MAX_SORT_FACETS:
            raise QueryError(f"the order is past the limit of {MAX_SORT_FACETS} facets")
        named = [(self.field(each.removeprefix("-")), each.startswith("-")) for each in sort]
        return [*named, (_KEYS[self.namespace], False)]

    def _items_with(self, name: str, values: Sequence[str]) -> list[str] | None:
        """Let assets be found by a facet that only their items have, such as `latest`."""
        if self.namespace != "assets" or name in OWN_FIELDS:
            return None
        with open_index(self.catalog, "items") as index:
            if name not in index.fields:
                return None
            found = Search(self.catalog, "items", index).find(Query(facets={name: values}))
            return [record.id for _, record in index.records(found)]


def to_span(text: str) -> Time:
    """Read `START/END`, or one date, which stands for all of its year, month or day."""
    # People also type 2000..2010, 2000.. and 2000-2010.
    spelt = re.sub(r"^(\d{4}) ?- ?(\d{4})$", r"\1/\2", text.strip())
    ends = [each.strip() for each in spelt.split("/" if "/" in spelt else "..")]
    if len(ends) > 2 or spelt in ("", "/"):
        raise QueryError(f"a time is START/END or one date, as in 2005-01/2005-06, not '{text}'")
    try:
        start = cql.FIRST_TIME if ends[0] in ("", "..") else to_time(ends[0])
        end = cql.LAST_TIME if ends[-1] in ("", "..") else to_time(ends[-1], end=True)
    except ValueError as error:
        raise QueryError(str(error)) from error
    if start > end:
        raise QueryError(f"the time runs backwards, from {start} to {end}")
    return Time(start, end)


def _to_shape(box: str | Sequence[float]) -> Shape:
    edges = box.strip(" []()").replace(",", " ").split() if isinstance(box, str) else box
    try:
        west, south, east, north = to_box(edges)
    except ValueError as error:
        raise QueryError(str(error)) from error
    return Shape((west, south, east, north))

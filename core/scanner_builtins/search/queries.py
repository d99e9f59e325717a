"""A query, and what can be asked of the records that meet it."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from difflib import get_close_matches
from functools import partial
from itertools import tee

import attrs

from scanner_builtins import cql
from scanner_builtins.cql import QueryError, Shape, Time
from scanner_builtins.search import text_query
from scanner_builtins.search.by_items import assets_of_items_with, candidate_assets
from scanner_builtins.search.catalog_set import Paths, open_catalogs
from scanner_builtins.search.index import Index, open_index
from scanner_builtins.search.ordering import Order, Place, ordered, place_of
from scanner_builtins.search.ranking import meeting_text, ranked
from scanner_builtins.search.selecting import Meets, Selector, holding_text, in_one_member
from scanner_builtins.search.snippets import Snippet, find_snippet
from scanner_builtins.search.store import Matches
from scanner_builtins.search.terms import (
    EDGES,
    END,
    GAPS,
    OWN_FIELDS,
    START,
    WEST,
    Value,
    is_long,
    rank,
)
from scanner_core import Record, to_box, to_time
from scanner_core.cli import DEFAULT_CATALOG, to_namespace

MAX_SORT_FACETS = 8
_KEYS = {"assets": "location", "items": "id", "collections": "id"}
_VERSION_KEY = "version_key"
"""A facet that sorts as a record's version does, where as text 1.10 would come before 1.9."""
_VERSION_ORDERS = {f"{s}version": [s + _VERSION_KEY, f"{s}version"] for s in ("", "-")}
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
    """Words and "phrases" to find in values, file names and documents, with `OR` and `-word`."""
    where: str | cql.Condition | None = None
    """CQL2 text, or a tree from `scanner_builtins.cql`."""


@attrs.frozen
class Hit:
    """A record that a search found. Call its functions inside the search's block."""

    record: Record
    place: Callable[[], Place]
    """Returns the `after` for the next page."""
    snippet: Callable[[], Snippet | None]
    """Returns the passage that matched, or None if the match is not in a document's text."""


@contextmanager
def open_search(catalog: Paths = DEFAULT_CATALOG, namespace: str = "items") -> Iterator["Search"]:
    """Search one namespace of a catalog, or of a list of catalogs as if they were one.

    The block sees one state of each catalog, whatever runs write.
    """
    named = to_namespace(namespace)
    with open_catalogs(catalog) as catalogs, open_index(catalogs, named) as index:
        yield Search(index)


class Search:
    """Made by `open_search`. `Matches` are sets: they have `len`, `&`, `|` and `-`."""

    def __init__(self, index: Index) -> None:
        self.catalog, self.namespace, self._index = index.catalogs, index.namespace, index
        self.duplicates = len(index.duplicates)
        """How many records are left out, because an earlier catalog has their id."""

    def facets(self) -> dict[str, int]:
        """Return each facet's name, and the most values that it may have. It indexes them all."""
        return {name: size for name, size in self._index.all_fields().items() if name not in EDGES}

    def most_values(self, facet: str) -> int:
        """Return the most values that one facet may have."""
        return self._index.size(self.field(facet, strict=False))

    def field(self, name: str, *, strict: bool = True) -> str:
        """Return the name in `facets` that a name means. If `strict`, it must be known.

        The name of a record's own field never means a facet, which is `properties.NAME`.
        """
        if field := self._held_field(name):
            return field
        if not strict or not self._index.live or name in (START, END):
            return name
        others = (each for each in self._index.some_fields() if each not in (name, *EDGES))
        known = {each.lower(): each for each in others}
        close = " or ".join(f"'{known[each]}'" for each in get_close_matches(name.lower(), known))
        if f"properties.{name}" in known:
            close = f"'properties.{name}'"
        advice = f"Did you mean {close}?" if close else "`scanner search --facets` lists them."
        raise UnknownFacet(f"no {self.namespace[:-1]} has the facet '{name}'. {advice}", name)

    def find(
        self, query: Query | None = None, *, strict: bool = True, meets: Meets | None = None
    ) -> Matches:
        """Return the records that meet a query.

        Unless `strict`, an unknown facet is one that every record lacks. `meets` is an exact test
        of a shape against the body of each record whose box the shape's box meets.
        """
        query, index = query or Query(), self._index
        clauses = text_query.parse(query.text)
        facets = {n: [v] if isinstance(v, str) else v for n, v in query.facets.items()}
        span = None if query.time is None else to_span(query.time)
        shape = None if query.bbox is None else _to_shape(query.bbox)
        where = cql.parse(query.where) if isinstance(query.where, str) else query.where
        if self.namespace == "assets":
            index = candidate_assets(index, _required_texts(where) | facets)
        names = [*facets, *cql.properties(where or "")]
        names += [START, END, GAPS] if span or "datetime" in names else []
        names += EDGES if shape or "geometry" in names else []
        index.prepare(field for name in names for field in _meanings(name))

        found = index.live.copy()
        for name, values in facets.items():
            found &= self._holding(index, name, values, strict)
        held = {self._held_field(name): values for name, values in facets.items()}
        found = in_one_member(index, found, {f: values for f, values in held.items() if f})
        select = Selector(index.within(found), partial(self.field, strict=strict), meets)
        if span:
            found &= select.in_time(span)
        if shape:
            found &= select.in_space(shape)
        if where is not None:
            found &= select.meeting(where)[0]
        return meeting_text(index, clauses, found)

    def records(
        self, matches: Matches, sort: Sequence[str] = (), after: Place = ()
    ) -> Iterator[Record]:
        """Yield records by the `sort` facets (`-NAME` descends), then by location or id.

        `after` is the `place` of the last record of the page before.
        """
        order = self._order(sort, matches)
        _check_place(after, len(order))
        numbers = ordered(self._index.within(matches), matches, order, after)
        yield from (record for _, record in self._index.records(numbers))

    def hits(
        self, matches: Matches, text: str, sort: Sequence[str] = (), after: Place = ()
    ) -> Iterator[Hit]:
        """Yield the matches of a text search with their snippets, the most relevant first.

        With `sort`, or with no word to look for, the order is that of `records`.
        """
        index, terms = self._index.within(matches), text_query.wanted_terms(text)
        order = self._order(sort, matches)
        found: Iterator[tuple[Place, int]]
        if terms and not sort:
            _check_place(after, len(order), numbers=2)
            found = ranked(index, matches, terms, order, after)
        else:
            _check_place(after, len(order))
            found = (((), number) for number in ordered(index, matches, order, after))

        def place(relevance: Place, record: Record) -> Place:
            return [*relevance, *place_of(index, record, order)]

        def snippet(number: int) -> Snippet | None:
            best = index.full_text().best_text(terms, number) if terms else None
            return find_snippet(*best, terms) if best else None

        found, ahead = tee(found)
        records = index.records(number for _, number in ahead)
        for (relevance, number), (_, record) in zip(found, records, strict=True):
            yield Hit(record, partial(place, relevance, record), partial(snippet, number))

    def place(self, record: Record, sort: Sequence[str] = ()) -> Place:
        """Return a record's place in a sort order. It stays valid while the catalog changes."""
        return place_of(self._index, record, self._order(sort))

    def having(self, facet: str) -> Matches:
        """Return the records that have a facet, or a `bbox`."""
        field = WEST if facet == "bbox" else self.field(facet, strict=False)
        return self._index.having(field) & self._index.live

    def sample(self, matches: Matches, count: int) -> Iterator[Record]:
        """Yield up to `count` records, spread evenly, in no set order."""
        count = min(count, total := len(matches))
        numbers = (matches[at * total // count] for at in range(count))
        return (record for _, record in self._index.records(numbers))

    def counts(self, matches: Matches, facet: str, *, skip_long: bool = False) -> dict[Value, int]:
        """Return how many records have each value of a facet, the most common first.

        `skip_long` leaves out texts of over 500 characters.
        """
        index = self._index.within(matches)
        index.prepare(_meanings(facet))
        counts = [
            (index.whole(term), count)
            for term, count in _count_values(index, matches, self.field(facet))
            if not (skip_long and is_long(term))
        ]
        return dict(sorted(counts, key=lambda each: (-each[1], rank(each[0]))))

    def time_range(self, matches: Matches) -> tuple[str, str] | None:
        """Return the first and last second that the records cover."""
        (index := self._index.within(matches)).prepare([START, END])
        first = next(_count_values(index, matches, START), None)
        last = next(_count_values(index, matches, END, descending=True), None)
        return (str(first[0]), str(last[0])) if first and last else None

    def histogram(self, matches: Matches, edges: Sequence[str]) -> list[int]:
        """Return how many records overlap each period, from one time up to the next."""
        (index := self._index.within(matches)).prepare([START, END])
        begun, ended = (_count_before(index, matches, field, edges) for field in (START, END))
        return [started - over for started, over in zip(begun[1:], ended, strict=False)]

    def _held_field(self, name: str) -> str | None:
        return next(filter(self._index.is_held, _meanings(name)), None)

    def _holding(self, index: Index, name: str, values: Sequence[str], strict: bool) -> Matches:
        """Look a facet up. An asset is also found by one that only items have, such as `latest`."""
        if strict and self.namespace == "assets" and name not in OWN_FIELDS:
            found = None if self._held_field(name) else assets_of_items_with(index, name, values)
            if found is not None:
                return found
        return holding_text(index, self.field(name, strict=strict), values)

    def _order(self, sort: Sequence[str], matches: Matches | None = None) -> Order:
        if len(sort) > MAX_SORT_FACETS:
            raise QueryError(f"the sort order is past the limit of {MAX_SORT_FACETS} facets")
        if any(each.removeprefix("-") == "version" for each in sort) and self._held_field(
            _VERSION_KEY
        ):
            sort = [key for each in sort for key in _VERSION_ORDERS.get(each, [each])]
        names = [each.removeprefix("-") for each in sort]
        if matches and names:
            self._index.within(matches).prepare(f for name in names for f in _meanings(name))
        named = [(self.field(name), name != each) for name, each in zip(names, sort, strict=True)]
        return [*named, (_KEYS[self.namespace], False)]


def _check_place(after: Place, fields: int, numbers: int = 0) -> None:
    """Refuse a place that is not some numbers followed by a value for each field of an order."""
    has_numbers = all(isinstance(each, int | float) for each in after[:numbers])
    if after and not (has_numbers and len(after) == numbers + fields):
        raise QueryError("the page token belongs to a search with another sort order")


def _meanings(name: str) -> list[str]:
    """Return the fields that a name may mean. The first one that a record has is meant."""
    bare = name.removeprefix("properties.")
    spelt = "license" if name == "licence" else name
    own = name if bare in OWN_FIELDS else bare
    return list(dict.fromkeys((name, own, spelt, _ALIASES.get(name, name))))


def _required_texts(condition: object) -> dict[str, Sequence[str]]:
    """Return the facets that must equal some text for a condition to hold."""
    match condition:
        case cql.Op("and", parts):
            return {name: texts for part in parts for name, texts in _required_texts(part).items()}
        case cql.Op("=", (cql.Property(name), str(text))):
            return {name: [text]}
    return {}


def _count_values(
    index: Index, matches: Matches, field: str, descending: bool = False
) -> Iterator[tuple[Value, int]]:
    for shelf in index.shelves(field, descending):
        if shelf.members.intersect(matches):
            postings = index.postings(shelf)
            for value, members in reversed(postings) if descending else postings:
                if count := members.intersection_cardinality(matches):
                    yield value, count


def _count_before(index: Index, matches: Matches, field: str, edges: Sequence[str]) -> list[int]:
    counts = [0] * len(edges)
    for shelf in index.shelves(field):
        if count := shelf.members.intersection_cardinality(matches):
            before, low = 0, ""
            for at in range(bisect_right(edges, str(shelf.first)), len(edges)):
                if edges[at] > str(shelf.last):
                    before = count
                else:
                    before += index.between(shelf, low, edges[at]).intersection_cardinality(matches)
                counts[at], low = counts[at] + before, edges[at]
    return counts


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

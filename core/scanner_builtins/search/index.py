"""Looks records up in the search index of one namespace.

A field is indexed when a search first needs it, and only for the records still in question.
"""

import re
import sqlite3
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import Any, TypeVar

import attrs

from scanner_builtins.search.catalog_set import CatalogSet
from scanner_builtins.search.full_text import FULL_TEXT, FullText
from scanner_builtins.search.reading import JSON_KEYS, read_json_keys, read_records, read_terms
from scanner_builtins.search.store import (
    NOT_SEARCHED,
    ON_SHELF,
    Matches,
    Store,
    open_store,
    searchable,
    to_words,
    union,
    unpack,
)
from scanner_builtins.search.terms import (
    LONGEST_TERM,
    Terms,
    Value,
    abbreviated,
    json_keys_of,
    keys_of,
    terms,
    with_asset_values,
)
from scanner_core import Namespace, Record

T = TypeVar("T")

_ALL_KEYS = "\0all"
_RESERVED = {_ALL_KEYS, JSON_KEYS, FULL_TEXT}
_MOST_CACHED, _MOST_VALUES_CACHED = 2000, 20_000
_MOST_KEYS_TRIED = 100
"""Past this many keys, it is cheaper to learn which ones exist than to look for each."""
_SMALL_SHARE = 0.25
# The inner query reads the index of words, and not their bitmaps.
_WORDS_CONTAINING = (
    "SELECT members FROM words WHERE rowid IN (SELECT rowid FROM words WHERE instr(word, ?))"
)


@attrs.frozen
class Shelf:
    """A run of values. Ranges, sorting and counting look only inside the shelves that they must."""

    field: str
    first: Value
    last: Value
    packed: bytes

    @cached_property
    def members(self) -> Matches:
        return unpack(self.packed)


@contextmanager
def open_index(catalogs: CatalogSet, namespace: Namespace) -> Iterator["Index"]:
    with open_store(catalogs, namespace) as store:
        yield Index(store, catalogs, namespace, store.live)


class Index:
    """Answers for the records in `live`. Its bitmaps are shared, and may hold other numbers too."""

    def __init__(
        self, store: Store, catalogs: CatalogSet, namespace: Namespace, live: Matches
    ) -> None:
        self._store, self.catalogs, self.namespace, self.live = store, catalogs, namespace, live
        self._is_complete = live.issubset(store.covered(_ALL_KEYS))
        self._prepared: set[str] = set()

    @property
    def duplicates(self) -> Matches:
        return self._store.duplicates

    def within(self, matches: Matches) -> "Index":
        """Return an index that answers for at least these records, and so may read fewer."""
        if self._is_complete or not self.is_small_share(matches):
            return self
        return Index(self._store, self.catalogs, self.namespace, matches & self.live)

    def is_small_share(self, matches: Matches) -> bool:
        return len(matches) <= _SMALL_SHARE * len(self.live)

    def is_prepared(self, fields: Iterable[str]) -> bool:
        """Return whether these fields can be looked up without reading a record."""
        return self._is_complete or not self._unread(keys_of(fields))

    def prepare(self, fields: Iterable[str]) -> None:
        """Index some fields in one pass over the records. Each lookup does this for its own."""
        if self._is_complete or not (fields := set(fields) - self._prepared):
            return
        if self.namespace == "collections":
            self.all_fields()
        elif keys := {key for key in keys_of(fields) - _RESERVED if self._unread([key])}:
            if len(keys) + self._store.count_keys() > _MOST_KEYS_TRIED:
                self._prepare_json_keys()
                keys = {key for key in keys if self._unread([key])}
            read = partial(read_terms, self.catalogs, self.namespace, keys=keys)
            self._store.add(keys, partial(self._unread, keys), self._writer(read))
        self._prepared |= fields

    def all_fields(self) -> dict[str, int]:
        """Index every field, and return the number of values that each has or has had."""
        if not self._is_complete:
            read = partial(read_terms, self.catalogs, self.namespace, keys=None)
            self._add_once(_ALL_KEYS, self._writer(read, with_words=True))
            self._is_complete = True
        return {name: size for name, size in self._store.fields.items() if name != JSON_KEYS}

    def full_text(self) -> FullText:
        """Index the names and the text of the records' files, and return the way to search them."""
        full_text = FullText(self._store, self.catalogs, self.namespace)
        self._add_once(FULL_TEXT, full_text.add)
        return full_text

    def some_fields(self) -> Collection[str]:
        """Return a field for each key, and so nearly all names, without indexing every record."""
        if not self._is_complete and self.namespace != "collections":
            self._prepare_json_keys()
            rows = self._store.db.execute(ON_SHELF, (JSON_KEYS, "", b""))
            holders = (unpack(members) & self.live for _, members in rows)
            examples = Matches([each.min() for each in holders if each])
            return {*Index(self._store, self.catalogs, self.namespace, examples).all_fields()}
        return self.all_fields()

    def size(self, field: str) -> int:
        self.prepare([field])
        return self._store.fields.get(field, 0)

    def holding(self, field: str, values: Iterable[Value]) -> Matches:
        self.prepare([field])
        return self._holding(field, map(abbreviated, values))

    def is_held(self, field: str) -> bool:
        """Return whether any record has a field. One that is indexed already settles it."""
        return self._having(field).intersect(self.live) or self.having(field).intersect(self.live)

    def having(self, field: str) -> Matches:
        self.prepare([field])
        return self._having(field)

    def mentioning(self, word: str, among: Matches) -> Matches:
        """Return the records with a text that contains a word. A hash matches only as a whole."""
        db, sizes = self._store.db, self.all_fields()
        if not (wanted := searchable(word)):
            return among & Matches().union(*(self.holding(f, [word.lower()]) for f in sizes))
        longest = max(to_words(wanted), key=len, default="")
        # SQLite knows the case of ASCII letters alone, so it takes any letter for the others.
        pattern = "%" + re.sub("[^!-~]", "_", longest) + "%"
        texts = (
            f"{ON_SHELF} AND typeof(value) = 'text' "
            f"AND (value LIKE ? OR length(CAST(value AS BLOB)) > {LONGEST_TERM})"
        )
        left, which = among.copy(), "WHERE"
        if longest == wanted:  # For one word, only long texts are left to read.
            left -= union(members for (members,) in db.execute(_WORDS_CONTAINING, (wanted,)))
            which = "INDEXED BY shelves_of_long_texts WHERE has_long AND"
        shelves = f"SELECT first, last, members FROM shelves {which} field = ? AND instr(words, ?)"
        # Small fields go first: what they find need not be looked for in ids and locations.
        for field in sorted(sizes.keys() - NOT_SEARCHED, key=sizes.__getitem__):
            for first, last, members in db.execute(shelves, (field, longest)):
                if left.intersect(unpack(members)):
                    rows = db.execute(texts, (field, first, last, pattern))
                    left -= union(m for term, m in rows if wanted in searchable(self.whole(term)))
        return among - left

    def shelves(self, field: str, descending: bool = False) -> list[Shelf]:
        self.prepare([field])
        return self._shelves(field)[::-1] if descending else self._shelves(field)

    def postings(self, shelf: Shelf) -> list[tuple[Value, Matches]]:
        """Return each value on a shelf, `abbreviated`, with its records."""
        rows = partial(self._rows, shelf.field, shelf.first, shelf.last)
        return self._cached(shelf, None, lambda: [(v, unpack(m)) for v, m in rows()])

    def whole(self, term: Value) -> Any:
        return self._store.whole(term)

    def between(self, shelf: Shelf, low: str, high: str) -> Matches:
        """Return the records whose text, on this shelf, sorts from one edge up to another."""

        def read() -> Matches:
            rows = self._rows(shelf.field, max(low, str(shelf.first)), high)
            return union(members for value, members in rows if value != high)

        return self._cached(shelf, (low, high), read)

    def records(self, numbers: Iterable[int]) -> Iterator[tuple[int, Record]]:
        return read_records(self.catalogs, self.namespace, numbers)

    def terms(self, records: Iterable[tuple[int, Record]], fields: Collection[str]) -> Terms:
        """Return the terms that some records have in some fields, without using the index."""
        keys = keys_of(fields)
        return terms(with_asset_values(self.catalogs, records, keys), keys)

    def _unread(self, keys: Iterable[str]) -> Matches:
        """Return the records that may have one of some keys, and are not indexed for it."""
        store, found = self._store, Matches()
        for key in keys:
            unread = self.live - store.covered(_ALL_KEYS) - store.covered(key)
            if unread and key != "id" and (listed := store.covered(JSON_KEYS)):
                unread -= listed - self._holding(JSON_KEYS, map(abbreviated, json_keys_of(key)))
            found |= unread
        return found

    def _prepare_json_keys(self) -> None:
        read = partial(read_json_keys, self.catalogs, self.namespace)
        self._add_once(JSON_KEYS, self._writer(read))

    def _writer(
        self, read: Callable[[Matches], Iterable[Terms]], with_words: bool = False
    ) -> Callable[[Matches], None]:
        return lambda numbers: self._store.add_terms(read(numbers), with_words)

    def _add_once(self, key: str, write: Callable[[Matches], None]) -> None:
        if not self.live.issubset(self._store.covered(key)):
            self._store.add([key], lambda: self.live - self._store.covered(key), write)

    def _holding(self, field: str, terms: Iterable[Value]) -> Matches:
        return union(members for term in terms for _, members in self._rows(field, term, term))

    def _having(self, field: str) -> Matches:
        cache, key = self._store.cache, ("having", field)
        if key not in cache and field in self._store.fields:
            sql = "SELECT members FROM fields WHERE field = ?"
            cache[key] = unpack(self._store.db.execute(sql, (field,)).fetchone()[0])
        members: Matches = cache.get(key, Matches())
        return members

    def _shelves(self, field: str) -> list[Shelf]:
        cache = self._store.cache
        if field not in cache and field in self._store.fields:
            sql = "SELECT first, last, members FROM shelves WHERE field = ? ORDER BY first"
            rows = self._store.db.execute(sql, (field,))
            cache[field] = [Shelf(field, *row) for row in rows]
        shelves: list[Shelf] = cache.get(field, [])
        return shelves

    def _cached(self, shelf: Shelf, part: object, make: Callable[[], T]) -> T:
        cache = self._store.cache
        found: T | None = cache.get(key := (shelf.field, shelf.first, shelf.last, part))
        if found is None:
            found = make()
            is_small = self._store.fields.get(shelf.field, 0) <= _MOST_VALUES_CACHED
            if is_small and len(cache) < _MOST_CACHED:
                cache[key] = found
        return found

    def _rows(self, field: str, first: Value, last: Value) -> sqlite3.Cursor:
        return self._store.db.execute(f"{ON_SHELF} ORDER BY value", (field, first, last))

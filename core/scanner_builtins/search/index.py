"""The search index of one namespace: a file beside the catalog, which searches keep up to date.

It holds a bitmap of record numbers for each value of each field. A number is never used twice, so
bitmaps only grow, and `live` says which numbers count. A shelf is the union of a run of
neighbouring values, with their words: ranges, sorting, counting and text search look only inside
the shelves that they must.
"""

import math
import re
import sqlite3
import string
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from functools import lru_cache
from itertools import chain, islice, repeat
from typing import Any, NamedTuple, TypeVar

from pyroaring import BitMap64

from scanner_builtins.search.index_file import IndexFile
from scanner_builtins.search.terms import Terms, Value, rank, terms, with_asset_values
from scanner_core import Catalog, Namespace, Record, ScannerError, reason

Matches = BitMap64
"""The numbers of the records that a query found, as a set."""
T = TypeVar("T")

_FORMAT = 1
_SHELF = 256
_MOST_KEPT, _MOST_VALUES_KEPT = 2000, 20_000
_AT_ONCE = 20_000
_LOWEST, _HIGHEST = -math.inf, b""
_DAMAGE = (sqlite3.SQLITE_NOTADB, sqlite3.SQLITE_CORRUPT)
_SPACES = dict.fromkeys(map(ord, string.punctuation), " ")
_HASH = re.compile("[0-9a-f]{32,}")
_SCHEMA = """
PRAGMA page_size = 16384; PRAGMA journal_mode = WAL; PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS state (edition INTEGER, token INTEGER, total INTEGER, live BLOB);
CREATE TABLE IF NOT EXISTS fields (field TEXT PRIMARY KEY, size INTEGER) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS postings (
    field TEXT, value, members, PRIMARY KEY (field, value)
) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS shelves (
    field TEXT, first, last, size INTEGER, members BLOB, words TEXT
);
CREATE INDEX IF NOT EXISTS shelves_in_order ON shelves (field, first);
"""
_ON_SHELF = "SELECT value, members FROM postings WHERE field = ? AND value BETWEEN ? AND ?"
_BETWEEN = "FROM postings WHERE field = ? AND value >= ? AND value < ?"


class Shelf(NamedTuple):
    field: str
    first: Value
    last: Value
    members: Matches


class Index:
    """Made by `open_index`. Its shelves and postings are shared, and may hold dead numbers."""

    def __init__(self, db: sqlite3.Connection, catalog: Catalog, namespace: Namespace) -> None:
        self._db, self._catalog, self._namespace = db, catalog, namespace
        self._update()
        db.execute("BEGIN")
        token, live = db.execute("SELECT token, live FROM state").fetchone()
        self.live, self._decoded = _unpack(live), _decoded(namespace, token)
        self.fields: dict[str, int] = dict(db.execute("SELECT field, size FROM fields"))
        """The number of values that each has or has had."""

    def holding(self, field: str, values: Iterable[Value]) -> Matches:
        return _union(members for v in values for _, members in self._rows(field, v, v))

    def is_held(self, field: str) -> bool:
        return any(shelf.members.intersect(self.live) for shelf in self.shelves(field))

    def having(self, field: str) -> Matches:
        return Matches().union(*(shelf.members for shelf in self.shelves(field)))

    def mentioning(self, word: str, among: Matches) -> Matches:
        """Give the records with a text that holds a word. A hash counts only as a whole."""
        if not (wanted := _readable(word)):
            return among & Matches().union(*(self.holding(f, [word.lower()]) for f in self.fields))
        left, longest = among.copy(), max(wanted.translate(_SPACES).split(), key=len, default="")
        # SQLite knows the case of ASCII letters alone, so it takes any letter for the others.
        pattern = "%" + re.sub("[^!-~]", "_", longest) + "%"
        shelves = "SELECT first, last, members FROM shelves WHERE field = ? AND instr(words, ?)"
        texts = f"{_ON_SHELF} AND typeof(value) = 'text' AND value LIKE ?"
        # Small fields go first: what they find need not be looked for in ids and locations.
        for field in sorted(self.fields.keys() - {"modified_time"}, key=self.fields.__getitem__):
            for first, last, members in self._db.execute(shelves, (field, longest)):
                if left.intersect(_unpack(members)):
                    rows = self._db.execute(texts, (field, first, last, pattern))
                    left -= _union(held for text, held in rows if wanted in _readable(text))
        return among - left

    def shelves(self, field: str, descending: bool = False) -> list[Shelf]:
        if field not in self._decoded and field in self.fields:
            sql = "SELECT first, last, members FROM shelves WHERE field = ? ORDER BY first"
            rows = self._db.execute(sql, (field,))
            self._decoded[field] = [Shelf(field, a, b, _unpack(members)) for a, b, members in rows]
        shelves: list[Shelf] = self._decoded.get(field, [])
        return shelves[::-1] if descending else shelves

    def postings(self, shelf: Shelf) -> list[tuple[Value, Matches]]:
        return self._kept(shelf, None, lambda: [(v, _unpack(m)) for v, m in self._rows(*shelf[:3])])

    def before(self, shelf: Shelf, edge: str) -> Matches:
        """Give the records whose text, on this shelf, sorts before an edge."""
        return self._kept(
            shelf, edge, lambda: _union(m for v, m in self._rows(*shelf[:3]) if v < edge)
        )

    def _kept(self, shelf: Shelf, part: object, make: Callable[[], T]) -> T:
        found: T | None = self._decoded.get(key := (*shelf[:3], part))
        if found is None:
            found = make()
            is_small = self.fields.get(shelf.field, 0) <= _MOST_VALUES_KEPT
            if is_small and len(self._decoded) < _MOST_KEPT:
                self._decoded[key] = found
        return found

    def _rows(self, field: str, first: Value, last: Value) -> sqlite3.Cursor:
        return self._db.execute(f"{_ON_SHELF} ORDER BY value", (field, first, last))

    def records(self, numbers: Iterable[int]) -> Iterator[tuple[int, Record]]:
        return self._catalog.numbered(self._namespace, numbers)

    def terms(self, records: Iterable[tuple[int, Record]], fields: Collection[str]) -> Terms:
        """Return the terms of some records, which are complete for the given fields."""
        return terms(with_asset_values(self._catalog, records, fields))

    def _update(self) -> None:
        db, now = self._db, self._catalog.edition()
        edition, token, total, packed = db.execute("SELECT * FROM state").fetchone() or [None] * 4
        if (edition, token) == now:
            return
        live = Matches(self._catalog.numbers(self._namespace))
        db.executescript("PRAGMA cache_size = -64000; BEGIN IMMEDIATE")
        if self._catalog.has_edition((edition, token)) and total < 2 * len(live):
            new = live - _unpack(packed)
        else:  # It is of another catalog, or mostly of records that have gone.
            new, total = live, 0
            for table in ("fields", "postings", "shelves"):
                db.execute(f"DELETE FROM {table}")
        self._add(new)
        db.execute("DELETE FROM state")
        db.execute("INSERT INTO state VALUES (?, ?, ?, ?)", (*now, total + len(new), _pack(live)))
        db.execute("COMMIT")

    def _add(self, numbers: Matches) -> None:
        db, unread = self._db, iter(numbers)
        chunks = iter(lambda: list(islice(unread, _AT_ONCE)), [])
        records = with_asset_values(self._catalog, chain.from_iterable(map(self.records, chunks)))
        db.create_function("joined", 2, lambda old, new: _pack(_union((old, new))))
        bounds: dict[str, list[Value]] = defaultdict(list)
        for field, first in db.execute("SELECT field, first FROM shelves ORDER BY field, first"):
            bounds[field].append(first)
        touched: dict[str, set[int]] = defaultdict(set)
        while found := terms(islice(records, _AT_ONCE)):
            for field, postings in found.items():
                values = _in_order(postings)
                # Most values of a field such as `location` are of one record, and need no bitmap.
                held = [n[0] if len(n := postings[v]) == 1 else _pack(Matches(n)) for v in values]
                db.executemany(
                    "INSERT INTO postings VALUES (?, ?, ?) "
                    "ON CONFLICT (field, value) DO UPDATE SET members = joined(members, ?3)",
                    zip(repeat(field), values, held),
                )
                inner = [rank(first) for first in bounds[field][1:]]
                touched[field] |= {bisect_right(inner, rank(v)) for v in postings} if inner else {0}
        for field, places in touched.items():
            edges = [_LOWEST, *bounds[field][1:], _HIGHEST]
            for at in places:
                self._shelve((field, edges[at], edges[at + 1]))
            db.execute(
                "REPLACE INTO fields SELECT ?1, sum(size) FROM shelves WHERE field = ?1", (field,)
            )

    def _shelve(self, between: Sequence[object]) -> None:
        db = self._db
        db.execute("DELETE FROM shelves WHERE field = ? AND first >= ? AND first < ?", between)
        (count,) = db.execute(f"SELECT count(*) {_BETWEEN}", between).fetchone()
        postings = db.execute(f"SELECT value, members {_BETWEEN} ORDER BY value", between)
        while rows := postings.fetchmany(math.ceil(count / math.ceil(count / _SHELF))):
            members = _pack(_union(members for _, members in rows))
            text = " ".join([value for value, _ in rows if isinstance(value, str)])
            words = _readable(" ".join(set(text.translate(_SPACES).split())))
            shelf = between[0], rows[0][0], rows[-1][0], len(rows), members, words
            db.execute("INSERT INTO shelves VALUES (?, ?, ?, ?, ?, ?)", shelf)


@contextmanager
def open_index(catalog: Catalog, namespace: Namespace) -> Iterator[Index]:
    """Bring the index up to date, and hold it and the catalog at that state."""
    file = IndexFile(catalog, f"search-{_FORMAT}-{namespace}.db")
    with ExitStack() as stack:
        with file.locked():
            stack.enter_context(catalog.snapshot())
            try:
                db, index = _updated(file, catalog, namespace)
            except sqlite3.DatabaseError as error:
                raise ScannerError(
                    f"cannot update the search index {file.path}: {reason(error)}. "
                    "It is safe to delete, and the next search builds it again."
                ) from error
        is_damaged = False
        try:
            yield index
        except sqlite3.DatabaseError as error:
            is_damaged = _is_damage(error)
            raise
        finally:
            with file.locked():  # The last connection to close writes to the file.
                db.close()
                if is_damaged:
                    file.discard()


def _updated(
    file: IndexFile, catalog: Catalog, namespace: Namespace, may_rebuild: bool = True
) -> tuple[sqlite3.Connection, Index]:
    db = sqlite3.connect(file.path, timeout=600, isolation_level=None)
    try:
        db.executescript(_SCHEMA)
        return db, Index(db, catalog, namespace)
    except BaseException as error:
        db.close()
        if not (may_rebuild and _is_damage(error)):
            raise
    file.discard()
    return _updated(file, catalog, namespace, may_rebuild=False)


def _is_damage(error: BaseException) -> bool:
    return getattr(error, "sqlite_errorcode", None) in _DAMAGE


@lru_cache(maxsize=3)
def _decoded(namespace: str, token: int) -> dict[object, Any]:
    """Give the place where searches of one edition share the bitmaps that they have read."""
    return {}


def _readable(text: str) -> str:
    """Leave out hashes, in which any short word would turn up by chance."""
    return _HASH.sub("", text.lower())


def _in_order(values: Collection[Value]) -> list[Value]:
    return sorted(values, key=None if len(set(map(type, values))) == 1 else rank)


def _pack(members: Matches) -> bytes:
    members.run_optimize()
    return members.serialize()


def _unpack(members: int | bytes) -> Matches:
    return Matches((members,)) if isinstance(members, int) else Matches.deserialize(members)


def _union(packed: Iterable[int | bytes]) -> Matches:
    found = Matches()
    for members in packed:
        if isinstance(members, int):
            found.add(members)
        else:
            found |= Matches.deserialize(members)
    return found

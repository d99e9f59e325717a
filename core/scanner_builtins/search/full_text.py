"""The FTS5 tables of a search index: the names and the text of each record's files.

`names` has a row for each record. `texts` has one for each distinct attachment called `text`, and
`holders` links it to its records, so a copied or renamed document is not tokenized again.
"""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import itemgetter
from typing import Any

import msgspec

from scanner_builtins.search.catalog_set import CatalogSet
from scanner_builtins.search.reading import read_records
from scanner_builtins.search.store import Matches, Store
from scanner_builtins.search.text_query import any_of, tokenizable
from scanner_core import Namespace, Record

FULL_TEXT = "\0text"
"""The key under which the store notes the records that are in these tables."""

_BETWEEN_VALUES = " \ue000 "
"""A token that nobody types, so that no phrase runs from one name into the next."""
_FIRST_ROWS = 256
_MATCHING_HOLDERS = "FROM texts CROSS JOIN holders ON text = texts.rowid WHERE texts MATCH ?"


class _Facets(msgspec.Struct):
    title: Any = None
    author: Any = None
    sha1: Any = None


class _Named(msgspec.Struct):
    """The part of a body that these tables need."""

    location: Any = None
    filename: Any = None
    title: Any = None
    properties: _Facets = msgspec.field(default_factory=_Facets)


_decode = msgspec.json.Decoder(_Named).decode


class FullText:
    """Its answers may hold numbers of records that have gone."""

    def __init__(self, store: Store, catalogs: CatalogSet, namespace: Namespace) -> None:
        self._db, self._catalogs, self._namespace = store.db, catalogs, namespace
        self._recall = store.recall

    def add(self, numbers: Matches) -> None:
        """Index some records. The store calls this inside its transaction."""
        # With a buffer of 16 MB in place of 1 MB, FTS5 indexes text in a third less time.
        self._db.execute("INSERT INTO texts (texts, rank) VALUES ('hashsize', 16000000)")
        for number, record in read_records(self._catalogs, self._namespace, numbers):
            names, authors = [], []
            for body in self._with_assets(record):
                facets = body.properties
                names += [body.filename, body.title, facets.title]
                authors.append(facets.author)
                if isinstance(facets.sha1, str) and body.location:
                    self._add_text(number, facets.sha1, body.location)
            self._db.execute(
                "INSERT INTO names (rowid, name, author) VALUES (?, ?, ?)",
                (number, _joined(names), _joined(authors)),
            )

    def holding(self, term: str) -> Matches:
        """Return the records with a word or phrase in a text, a name, a title or an author."""
        found = self._numbers(f"SELECT json_group_array(record) {_MATCHING_HOLDERS}", term)
        return found | self.named(term) | self._in_names("author", term)

    def named(self, term: str) -> Matches:
        """Return the records with a word or phrase in a name or a title."""
        return self._in_names("name", term)

    def by_score(self, terms: Sequence[str], among: Matches) -> Iterator[tuple[float, Matches]]:
        """Yield records by the BM25 score of their best text. The best score is the lowest."""
        left = among.copy()
        for rows, is_cut in self._scored(terms, left):
            for score, tied in groupby(rows, itemgetter(0)):
                if is_cut and score == rows[-1][0]:
                    break
                if group := Matches([number for _, number in tied]) & left:
                    left -= group
                    yield score, group
            if not is_cut:
                return

    def _scored(self, terms: Sequence[str], left: Matches) -> Iterator[tuple[list[Any], bool]]:
        """Yield ever longer lists of scores and records, each with whether there may be more."""
        db, query = self._db, any_of(terms)
        # If most matches are wanted, it is quicker to look up the records of the best texts alone.
        if 2 * len(left) > sum(len(self.holding(term)) for term in terms):
            best = (
                "SELECT score, record FROM (SELECT rowid AS number, bm25(texts) AS score "
                f"FROM texts WHERE texts MATCH ? ORDER BY score LIMIT {_FIRST_ROWS}) "
                "CROSS JOIN holders ON text = number ORDER BY score"
            )
            rows = self._recall((best, query), lambda: db.execute(best, (query,)).fetchall())
            yield rows, len(rows) >= _FIRST_ROWS
        sql = (
            f"SELECT bm25(texts) AS score, record {_MATCHING_HOLDERS} AND is_left(record) "
            "ORDER BY score LIMIT ?"
        )
        for limit in (_FIRST_ROWS, -1):  # Few searches go past their first pages.
            db.create_function("is_left", 1, left.__contains__)
            rows = db.execute(sql, (query, limit)).fetchall()
            yield rows, len(rows) == limit

    def best_text(self, terms: Sequence[str], number: int) -> tuple[str, str] | None:
        """Return the location and text of the one of a record's files that matches best."""
        own = "SELECT location, sha1 FROM holders WHERE record = ? LIMIT 2"
        if len(rows := self._db.execute(own, (number,)).fetchall()) > 1:
            rows = self._db.execute(
                f"SELECT location, sha1 {_MATCHING_HOLDERS} AND record = ? "
                "ORDER BY bm25(texts), location LIMIT 1",
                (any_of(terms), number),
            ).fetchall()
        if rows and (text := self._catalogs.attachment(rows[0][1], "text")):
            return rows[0][0], text.decode(errors="replace")
        return None

    def _with_assets(self, record: Record) -> Iterator[_Named]:
        yield _decode(record.json)
        if self._namespace == "items":
            yield from (_decode(asset.json) for asset in self._catalogs.assets_of(record.id))

    def _add_text(self, record: int, sha1: str, location: str) -> None:
        if not (text := self._catalogs.attachment(sha1, "text")):
            return
        # Not the file's SHA-1: with other options, such as OCR, the same file has another text.
        db, digest = self._db, hashlib.sha1(text, usedforsecurity=False).digest()
        if row := db.execute("SELECT rowid FROM digests WHERE digest = ?", (digest,)).fetchone():
            number = row[0]
        else:
            number = db.execute("INSERT INTO digests (digest) VALUES (?)", (digest,)).lastrowid
            body = tokenizable(text.decode(errors="replace"))
            db.execute("INSERT INTO texts (rowid, body) VALUES (?, ?)", (number, body))
        db.execute(
            "INSERT INTO holders (text, record, sha1, location) VALUES (?, ?, ?, ?)",
            (number, record, sha1, location),
        )

    def _in_names(self, column: str, term: str) -> Matches:
        if not term[-1].isalnum():  # FTS5 drops the sign, and `5%` does not mean the file `5.nc`.
            return Matches()
        sql = f"SELECT json_group_array(rowid) FROM names WHERE {column} MATCH ?"
        return self._numbers(sql, term)

    def _numbers(self, sql: str, term: str) -> Matches:
        # One JSON array is several times quicker to fetch than a row for each number.
        def find() -> Matches:
            (array,) = self._db.execute(sql, (any_of([term]),)).fetchone()
            return Matches(msgspec.json.decode(array))

        return self._recall((sql, term), find)


def _joined(values: Iterable[object]) -> str:
    flat = (each for value in values for each in (value if isinstance(value, list) else [value]))
    return tokenizable(_BETWEEN_VALUES.join(dict.fromkeys(t for t in flat if isinstance(t, str))))

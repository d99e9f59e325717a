"""Records sorted into groups on disk."""

import sqlite3
from collections.abc import Iterable, Iterator
from itertools import groupby

import msgspec

from scanner_core.api.asset import Body
from scanner_core.api.outputs import Record
from scanner_core.api.row_steps import Context
from scanner_core.api.uris import split_uri

_ORDER = "ORDER BY collection, key, item, folder, name"


class Store:
    """Holds each group's key with a record's id and body, until the run ends."""

    def __init__(self, members: Iterable[tuple[str, str, Body]], context: Context) -> None:
        # With no name, the database is temporary. An output may read it from its own threads.
        self._db = sqlite3.connect("", check_same_thread=False)
        context.stack.callback(self._db.close)
        self._db.execute("CREATE TABLE members (collection, key, item, folder, name, id, body)")
        rows = (
            (
                body.get("collection_id", id),
                key,
                body.get("item_id", id),
                *split_uri(body.get("location", "")),
                id,
                msgspec.json.encode(body),
            )
            for key, id, body in members
        )
        self._db.executemany("INSERT INTO members VALUES (?, ?, ?, ?, ?, ?, ?)", rows)

    def groups(self) -> Iterator[tuple[str, Iterator[Body]]]:
        """Yield each group's collection and bodies, in the order that aggregators expect."""
        members = self._db.execute(f"SELECT collection, key, body FROM members {_ORDER}")
        for (collection, _), group in groupby(members, lambda member: member[:2]):
            yield collection, (msgspec.json.decode(member[2]) for member in group)

    def assets_of(self, item_id: str) -> Iterator[Record]:
        return self._find("item", item_id)

    def items_of(self, collection_id: str) -> Iterator[Record]:
        return self._find("collection", collection_id)

    def get(self, namespace: str, id: str) -> Record | None:
        return next(self._find("item", id), None) if namespace == "items" else None

    def _find(self, column: str, value: str) -> Iterator[Record]:
        self._db.execute(f"CREATE INDEX IF NOT EXISTS by_{column} ON members ({column})")
        sql = f"SELECT id, body FROM members WHERE {column} = ? {_ORDER}"
        return (Record(*row) for row in self._db.execute(sql, (value,)))

"""The change log, as each output has still to get it."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Literal

import msgspec

from scanner_core.catalog.database import EACH, Database, each
from scanner_core.catalog.reading import BATCH, Catalog
from scanner_core.catalog.rows import PUBLISHED, Scope
from scanner_core.hooks.outputs import Batch, Namespace, Record
from scanner_core.redaction import redact
from scanner_core.values.ids import digest


class ScopeFeed:
    """For an output that stores nothing: every record in the run's scope is a change."""

    def __init__(
        self, catalog: Catalog, namespaces: Sequence[Namespace], scope: Scope | None = None
    ) -> None:
        self.namespaces = namespaces
        self.columns: Sequence[str] | None = None
        self.catalog_id = catalog.id
        self.take_over = False
        self.state = ""
        self._catalog, self._scope = catalog, scope

    def has_changes(self) -> bool:
        return next(self.changes(), None) is not None

    def changes(self) -> Iterator[Batch]:
        for namespace in self.namespaces:
            yield from self._catalog.batches(namespace, self._scope)

    def confirm(self, batch: Batch, refused: Mapping[str, str] | None = None) -> None:
        pass

    def restart(self) -> None:
        pass

    def records(self, namespace: Namespace) -> Iterator[Batch]:
        return self._catalog.batches(namespace, self._scope)

    def assets_of(self, item_id: str) -> Iterator[Record]:
        return self._catalog.assets_of(item_id)

    def items_of(self, collection_id: str) -> Iterator[Record]:
        return self._catalog.items_of(collection_id)

    def get(self, namespace: Literal["items", "collections"], id: str) -> Record | None:
        return self._catalog.get(namespace, id)


class RecentFeed(ScopeFeed):
    """For such an output later in a live run: what was written after a place in the log."""

    def __init__(self, catalog: Catalog, namespaces: Sequence[Namespace], after: int) -> None:
        super().__init__(catalog, namespaces)
        self._after = after

    def changes(self) -> Iterator[Batch]:
        for namespace in self.namespaces:
            select = f"{_written(namespace)} AND seq > ?"
            yield from _batches(self._catalog.db, namespace, select, self._after)


class ChangeFeed(ScopeFeed):
    """For an output with a position. It reads a snapshot, and writes through `db`."""

    def __init__(
        self, db: Database, catalog: Catalog, destination: str, namespaces: Sequence[Namespace]
    ) -> None:
        super().__init__(catalog, namespaces)
        self._db, self._destination = db, destination
        self._position: dict[str, int] = {}
        self._reach: dict[str, int] = {}
        self._retries: dict[str, list[int]] = {}
        self._refused: set[int] = set()
        self.sent = 0

    @contextmanager
    def opened(self, name: str) -> Iterator[None]:
        """Be the one run that delivers here. Leaving without an error confirms everything."""
        db = self._db
        with db.lock(digest(self._destination)), ExitStack() as stack:
            with db.writing(durable=True):
                head = stack.enter_context(self._catalog.snapshot())
                states = {self._register(name, namespace, head) for namespace in self.namespaces}
            # Namespaces that were last delivered apart share no note on the destination.
            self.state = states.pop() if len(states) == 1 else ""
            yield
            with db.writing():
                for namespace in self.namespaces:
                    self._move(namespace, head, self._retries[namespace])
                db.execute(
                    "DELETE FROM tombstones WHERE seq NOT IN (SELECT seq FROM refusals) "
                    "AND NOT EXISTS (SELECT 1 FROM outputs o WHERE o.namespace = "
                    "tombstones.namespace AND position < seq AND reach >= born)"
                )

    @property
    def refused(self) -> int:
        return len(self._refused)

    def changes(self) -> Iterator[Batch]:
        for namespace in reversed(self.namespaces):
            yield from self._unconfirmed(
                namespace,
                "SELECT seq, id, CAST(iif(namespace = 'collections', '{}', "
                "json_object('collection_id', collection)) AS BLOB) FROM tombstones "
                f"WHERE namespace = '{namespace}' AND NOT revived "
                f"AND born <= {self._reach[namespace]}",
                deleted=True,
            )
        for namespace in self.namespaces:
            yield from self._unconfirmed(namespace, _written(namespace), deleted=False)

    def confirm(self, batch: Batch, refused: Mapping[str, str] | None = None) -> None:
        if not batch.positions:
            return
        key = self._destination, batch.namespace
        refusals = [
            (*key, seq, record.id, redact(refused[record.id]))
            for seq, record in zip(batch.positions, batch.records, strict=True)
            if refused and record.id in refused
        ]
        self._refused.update(row[2] for row in refusals)
        self.sent += len(batch.records) - len(refusals)
        with self._db.writing():
            # Records that are still to be written lie between the deletions, which go first.
            self._move(
                batch.namespace, 0 if batch.deleted else batch.positions[-1], batch.positions
            )
            self._db.executemany("INSERT OR REPLACE INTO refusals VALUES (?, ?, ?, ?, ?)", refusals)

    def restart(self) -> None:
        self._position = dict.fromkeys(self.namespaces, 0)
        with self._db.writing(durable=True):
            self._db.execute(
                f"UPDATE outputs SET position = 0 WHERE destination = ? AND namespace IN {EACH}",
                (self._destination, each(self.namespaces)),
            )

    def _register(self, name: str, namespace: Namespace, head: int) -> str:
        db, key = self._db, (self._destination, namespace)
        where = "WHERE destination = ? AND namespace = ?"
        db.execute(
            "INSERT OR IGNORE INTO outputs (destination, namespace, name) VALUES (?, ?, ?)",
            (*key, name),
        )
        row = db.execute(f"SELECT position, reach, state FROM outputs {where}", key).fetchone()
        self._position[namespace], self._reach[namespace], state = row
        self._retries[namespace] = db.column(f"SELECT seq FROM refusals {where}", *key)
        db.execute(f"UPDATE outputs SET reach = ? {where}", (head, *key))
        return str(state)

    def _move(self, namespace: str, position: int, settled: Sequence[int]) -> None:
        key, where = (self._destination, namespace), "WHERE destination = ? AND namespace = ?"
        self._db.execute(
            f"UPDATE outputs SET position = max(position, ?) {where}", (position, *key)
        )
        self._db.execute(
            f"UPDATE outputs SET state = ? WHERE destination = ? AND namespace IN {EACH}",
            (self.state, self._destination, each(self.namespaces)),
        )
        if self._retries[namespace]:
            done = each(set(settled) - self._refused)
            self._db.execute(f"DELETE FROM refusals {where} AND seq IN {EACH}", (*key, done))

    def _unconfirmed(self, namespace: Namespace, select: str, deleted: bool) -> Iterator[Batch]:
        position = self._position[namespace]
        retries = each(seq for seq in self._retries[namespace] if seq <= position)
        for condition, parameter in ((f"seq IN {EACH}", retries), ("seq > ?", position)):
            sql = f"{select} AND {condition}"
            yield from _batches(self._catalog.db, namespace, sql, parameter, deleted)


def _written(namespace: str, columns: str = "seq, id, body") -> str:
    return f"SELECT {columns} FROM {namespace} a WHERE {PUBLISHED if namespace == 'assets' else 1}"


def _batches(
    db: Database, namespace: Namespace, select: str, parameter: object, deleted: bool = False
) -> Iterator[Batch]:
    cursor = db.execute(f"{select} ORDER BY seq", [parameter])
    while rows := cursor.fetchmany(BATCH):
        records = [Record(id, body) for _, id, body in rows]
        yield Batch(namespace, records, deleted, [row[0] for row in rows])


class OutputLag(msgspec.Struct):
    name: str
    destination: str
    namespace: str
    lag: int
    """Changes that it has not confirmed."""
    refused: int


def is_known(db: Database, destination: str, namespaces: Sequence[str]) -> bool:
    known = db.column("SELECT namespace FROM outputs WHERE destination = ?", destination)
    return set(namespaces) <= set(known)


def lags(db: Database) -> list[OutputLag]:
    found = []
    for destination, namespace, name, position, reach in db.execute(
        "SELECT destination, namespace, name, position, reach FROM outputs ORDER BY 1, 2"
    ).fetchall():
        lag = db.value(f"{_written(namespace, 'count(*)')} AND seq > ?", position)
        lag += db.value(
            "SELECT count(*) FROM tombstones "
            "WHERE namespace = ? AND seq > ? AND born <= ? AND NOT revived",
            *(namespace, position, reach),
        )
        refused = db.value(
            "SELECT count(*) FROM refusals WHERE destination = ? AND namespace = ?",
            *(destination, namespace),
        )
        found.append(OutputLag(name, destination, namespace, lag, refused))
    return found

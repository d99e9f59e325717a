"""The feeds through which outputs read a catalog."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import msgspec

from scanner_core.api.outputs import Batch, Namespace, Record
from scanner_core.api.redaction import redact
from scanner_core.engine.catalog.database import EACH, Database, each
from scanner_core.engine.catalog.rows import WITH_FOLDER
from scanner_core.engine.catalog.scopes import queue, read_scopes
from scanner_core.engine.catalog.view import BATCH, View

_ASSETS_AHEAD = 2500


class ViewFeed:
    """For an output that stores nothing. Its changes are all records, or those after `since`."""

    is_complete = True

    def __init__(
        self, view: View, catalog_id: str, namespaces: Sequence[Namespace], since: int | None = None
    ) -> None:
        self.namespaces, self.catalog_id = namespaces, catalog_id
        self.columns: Sequence[str] | None = None
        self.take_over, self.state = False, ""
        self._view, self._since = view, since
        self._items: list[str] = []
        """Those of the last batch. An output that asks for the assets of one will want the next."""
        self._assets_ahead: dict[str, list[Record]] = {}

    def has_changes(self) -> bool:
        return next(self.changes(), None) is not None

    def changes(self) -> Iterator[Batch]:
        for namespace in self.namespaces:
            if self._since is None:
                yield from self.records(namespace)
            else:
                yield from map(self._noted, self._view.after(namespace, self._since))

    def confirm(self, batch: Batch, refused: Mapping[str, str] | None = None) -> None:
        pass

    def restart(self) -> None:
        pass

    def records(self, namespace: Namespace) -> Iterator[Batch]:
        return map(self._noted, self._view.batches(namespace))

    def assets_of(self, item_id: str) -> Iterator[Record]:
        if item_id not in self._assets_ahead and item_id in self._items:
            upcoming = self._items[self._items.index(item_id) :]
            self._assets_ahead = self._view.assets_of_several(upcoming, _ASSETS_AHEAD)
        found = self._assets_ahead.get(item_id)
        return iter(found) if found else self._view.assets_of(item_id)

    def items_of(self, collection_id: str) -> Iterator[Record]:
        return self._view.items_of(collection_id)

    def get(self, namespace: Literal["items", "collections"], id: str) -> Record | None:
        return self._view.get(namespace, id)

    def attachment(self, sha1: str, name: str) -> bytes | None:
        return self._view.attachment(sha1, name)

    def _noted(self, batch: Batch) -> Batch:
        if batch.namespace == "items":
            self._items = [record.id for record in batch.records]
        return batch


class _Cursor(msgspec.Struct):
    """How far one namespace of an output has got."""

    output: int
    position: int
    last_pending: int


class ChangeFeed(ViewFeed):
    """For an output with a position. It reads a snapshot of `reader`, and writes through `db`.

    In a batch's `positions`, a record from the table `pending` has its number there, negated.
    """

    def __init__(
        self, db: Database, reader: Database, view: View, namespaces: Sequence[Namespace]
    ) -> None:
        super().__init__(view, db.catalog_id(), namespaces)
        self._db, self._reader = db, reader
        self._head = reader.value("SELECT published FROM meta")
        self._cursors: dict[Namespace, _Cursor] = {}
        self._refused_pending: set[int] = set()
        self.sent = self.refused = 0

    def start(self, destination: str, name: str, options: str, resend: bool, version: int) -> None:
        """Call it in the transaction in which the snapshot was taken.

        `version` is the output's result version, which was 1 at most in format 1.
        """
        db, states = self._db, set()
        last_pending = db.value("SELECT coalesce(max(number), 0) FROM pending")
        for namespace in self.namespaces:
            key = destination, namespace
            db.execute(
                "INSERT OR IGNORE INTO outputs (destination, namespace, name) VALUES (?, ?, ?)",
                (*key, name),
            )
            number, position, state, old_options = db.execute(
                "SELECT number, position, state, options FROM outputs "
                "WHERE destination = ? AND namespace = ?",
                key,
            ).fetchone()
            has_changed = version > 1 if old_options is None else old_options != options
            if resend or has_changed:
                position, state = 0, ""
            db.execute(
                "UPDATE outputs SET (name, position, reach, state, options) = (?, ?, ?, ?, ?) "
                "WHERE number = ?",
                (name, position, self._head, state, options, number),
            )
            self._cursors[namespace] = _Cursor(number, position, last_pending)
            states.add(state)
        # Namespaces that were last delivered apart share no state.
        self.state = states.pop() if len(states) == 1 else ""

    def finish(self) -> None:
        """Confirm everything but what was refused."""
        if not (self.sent or self.refused):  # The output has written them all in one go.
            self.sent = sum(
                _lag(self._reader, self._view, namespace, cursor.output, cursor.position)
                for namespace, cursor in self._cursors.items()
            )
        with self._db.writing():
            for cursor in self._cursors.values():
                self._save(cursor, self._head)
                self._db.execute(
                    f"DELETE FROM pending WHERE output = ? AND number <= ? "
                    f"AND number NOT IN {EACH}",
                    (cursor.output, cursor.last_pending, each(self._refused_pending)),
                )

    def changes(self) -> Iterator[Batch]:
        for namespace in reversed(self.namespaces):
            yield from self._pending(namespace, deleted=True)
        for namespace in self.namespaces:
            yield from self._pending(namespace, deleted=False)
            position = self._cursors[namespace].position
            yield from map(self._noted, self._view.after(namespace, position))

    def confirm(self, batch: Batch, refused: Mapping[str, str] | None = None) -> None:
        db, cursor, done = self._db, self._cursors[batch.namespace], []
        with db.writing():
            if not batch.positions:  # The output made this batch, so only its state is saved.
                return self._save(cursor, 0)
            for position, record in zip(batch.positions, batch.records, strict=True):
                if refused and record.id in refused:
                    self._refuse(batch.namespace, position, record, redact(refused[record.id]))
                else:
                    self.sent += 1
                    done += [-position] if position < 0 else []
            db.execute(f"DELETE FROM pending WHERE number IN {EACH}", (each(done),))
            self._save(cursor, batch.positions[-1])

    def restart(self) -> None:
        with self._db.writing(durable=True):
            for cursor in self._cursors.values():
                cursor.position = 0
                self._db.execute(
                    "UPDATE outputs SET position = 0 WHERE number = ?", (cursor.output,)
                )

    def _pending(self, namespace: Namespace, deleted: bool) -> Iterator[Batch]:
        cursor = self._cursors[namespace]
        rows = self._reader.execute(_PENDING, (cursor.output,))
        while some := rows.fetchmany(BATCH):
            records, positions = [], []
            for number, id, key, collection in some:
                found = self._view.find(namespace, key)
                if deleted and not found:
                    body = {} if namespace == "collections" else {"collection_id": collection}
                    records.append(Record(id, msgspec.json.encode(body)))
                    positions.append(-number)
                elif not deleted and found and found[0] <= cursor.position:
                    records.append(found[1])
                    positions.append(-number)
            if records:
                yield Batch(namespace, records, deleted, positions)

    def _refuse(self, namespace: Namespace, position: int, record: Record, why: str) -> None:
        self.refused += 1
        if position < 0:
            self._refused_pending.add(-position)
            self._db.execute("UPDATE pending SET refusal = ? WHERE number = ?", (why, -position))
            return
        key = record.id
        if namespace == "assets":
            select = f"SELECT f.uri || a.name FROM {WITH_FOLDER} WHERE a.seq = ?"
            key = self._reader.value(select, position)
        refused = [(key, record.body.get("collection_id"))]
        queue(self._db, self._cursors[namespace].output, namespace, refused, why)

    def _save(self, cursor: _Cursor, position: int) -> None:
        sql = "UPDATE outputs SET position = max(position, ?) WHERE number = ?"
        self._db.execute(sql, (position, cursor.output))
        self._db.execute(
            f"UPDATE outputs SET state = ? WHERE number IN {EACH}",
            (self.state, each(other.output for other in self._cursors.values())),
        )


_PENDING = (
    "SELECT number, id, coalesce(uri, id), collection FROM pending WHERE output = ? ORDER BY id"
)


class OutputLag(msgspec.Struct):
    name: str
    destination: str
    namespace: str
    lag: int
    """The changes that it has not confirmed."""
    refused: int


def lags(db: Database) -> list[OutputLag]:
    scopes, found = read_scopes(db), []
    for number, destination, namespace, name, position, options in db.execute(
        "SELECT number, destination, namespace, name, position, options FROM outputs ORDER BY 2, 3"
    ).fetchall():
        # No config names it any more. Of an output from format 1, that may not be known yet.
        if options and not scopes[destination].configs:
            continue
        lag = _lag(db, View(db, scopes[destination].sources), namespace, number, position)
        refused = db.value("SELECT count(refusal) FROM pending WHERE output = ?", number)
        found.append(OutputLag(name, destination, namespace, max(lag - refused, 0), refused))
    return found


def _lag(db: Database, view: View, namespace: Namespace, output: int, position: int) -> int:
    pending = (view.find(namespace, key) for _, _, key, _ in db.execute(_PENDING, (output,)))
    not_in_log = sum(1 for found in pending if not found or found[0] <= position)
    return not_in_log + view.count_after(namespace, position)

"""The `elasticsearch` and `opensearch` outputs."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import ClassVar

import attrs
import msgspec

from scanner_builtins.outputs.selection import Selection, exclude_option, include_option
from scanner_core import (
    Batch,
    Feed,
    Output,
    ScannerError,
    Size,
    hookimpl,
    option,
    written_by_another,
)
from scanner_elasticsearch.bulk import Actions, Bulk
from scanner_elasticsearch.clients import Client, ElasticsearchClient, OpenSearchClient
from scanner_elasticsearch.connection import Connection
from scanner_elasticsearch.documents import ADDED, document, texts_of
from scanner_elasticsearch.index import Holdings, Index, IndexSection

_encode = msgspec.json.Encoder().encode


class _State(msgspec.Struct):
    """What the index should hold. Each document carries the number of its delivery."""

    uuid: str = ""
    held: int = 0
    """The index has at least this many documents of ours."""
    delivery: int = 0
    """The number of the last delivery that was started."""
    newest: int = 0
    """A document with this number, or a higher one, is known to have arrived."""
    checksum: int | None = None
    """As in `Holdings`. None while a delivery is unfinished."""
    surplus_before: int = 0
    """Everything is being sent again since this delivery. What stays older is surplus."""

    def matches(self, uuid: str, found: Holdings) -> bool:
        if uuid != self.uuid or not self.newest <= found.newest <= self.delivery:
            return False
        if self.checksum is None:
            return found.ours >= self.held
        return (found.ours, found.checksum) == (self.held, self.checksum)


@attrs.frozen
class IndexOutput(Output):
    client: ClassVar[type[Client]]

    connection_kwargs: Connection = option("How to reach the server.")
    index: IndexSection = option("The index. It is made if it is not there.")
    patience: float = option("Seconds to keep trying while the server is busy or away.", 30.0)
    batch_size: Size = option("The most that one request carries.", Size(5_000_000))
    connections: int = option("Requests in flight at once.", 3)
    text: bool = option("Also send the text of documents, to the field `_scanner.text`.", False)
    include: list[str] = include_option()
    exclude: list[str] = exclude_option()

    def __attrs_post_init__(self) -> None:
        if not 1 <= self.connections <= 10:
            raise ValueError("connections must be from 1 to 10")

    @hookimpl
    def destination(self) -> str:
        return self.index.address(self.connection_kwargs)

    @hookimpl
    def write(self, feed: Feed) -> None:
        with closing(self.client(self.connection_kwargs, self.patience)) as client:
            index = Index(client, self.index)
            state = msgspec.json.decode(feed.state or "{}", type=_State)
            uuid, holdings = index.prepare(), index.holdings(feed.catalog_id, feed.namespaces)
            delivery = max(state.delivery, holdings.newest) + 1
            if not state.matches(uuid, holdings):
                feed.restart()
                state = _State(uuid, surplus_before=delivery if feed.is_complete else 0)
            if feed.has_changes() or state.surplus_before:
                if holdings.others and not feed.take_over:
                    _refuse_to_overwrite(feed, index)
                state.held, state.delivery, state.checksum = holdings.ours, delivery, None
                _save(feed, state)
                bulk = Bulk(client, self.index.path, self.batch_size)
                self._send(feed, bulk, state, index if holdings.others else None)
                # A server makes a missing index for a bulk request, with a mapping of its own.
                if index.uuid() != uuid:
                    raise ScannerError(
                        "the index was deleted during the run. Delete any that has taken its "
                        "place, and run again."
                    )
                if state.surplus_before:
                    index.delete_older(feed.catalog_id, feed.namespaces, state.surplus_before)
                holdings = index.holdings(feed.catalog_id, feed.namespaces)
            state = _State(uuid, holdings.ours, state.delivery, holdings.newest, holdings.checksum)
            feed.state = _encode(state).decode()

    def _send(self, feed: Feed, bulk: Bulk, state: _State, shared: Index | None) -> None:
        """Make the next batches while the server works on the last. No id is in two of them."""
        flying: deque[tuple[Batch, Future[dict[str, str]], dict[str, str]]] = deque()

        selection = Selection(self.include, self.exclude)

        def land() -> None:
            batch, reply, refused = flying.popleft()
            refused |= reply.result()
            if not batch.deleted and len(refused) < len(batch.records):
                state.newest = state.delivery
            feed.state = _encode(state).decode()
            feed.confirm(batch, refused)

        pool = ThreadPoolExecutor(self.connections)
        try:
            for batch in feed.changes():
                refused: dict[str, str] = {}
                if batch.deleted:
                    # Saved first, so that an interrupted deletion is not mistaken for a loss.
                    state.held, state.newest = state.held - len(batch.records), 0
                    _save(feed, state)
                    actions = _deletions(batch, feed, shared)
                else:
                    actions, size = {}, 0
                    for id, lines in self._writes(batch, feed, selection, state.delivery):
                        # With their texts, the records of one batch might not fit in memory.
                        if self.text and size > self.batch_size:
                            refused |= bulk.send(actions)
                            actions, size = {}, 0
                        actions[id], size = lines, size + len(lines)
                if len(flying) == self.connections:
                    land()
                flying.append((batch, pool.submit(bulk.send, actions), refused))
            while flying:
                land()
        finally:
            bulk.abandon()
            pool.shutdown()

    def _writes(
        self, batch: Batch, feed: Feed, selection: Selection, delivery: int
    ) -> Iterator[tuple[str, bytes]]:
        """Yield each record's id, and its lines in a bulk request."""
        is_row = feed.columns is not None
        for record in batch.records:
            selected = selection.body(record.body, is_row)
            body = document(selected, batch.namespace, feed.catalog_id, delivery, is_row)
            if self.text and (texts := texts_of(record, batch.namespace, feed)):
                body[ADDED]["text"] = texts
            yield record.id, b'{"index":{"_id":%b}}\n%b\n' % (_encode(record.id), _encode(body))


@attrs.frozen
class ElasticsearchOutput(IndexOutput):
    """Keeps an index of Elasticsearch 8 or 9 in step with the catalog."""

    hooks_version = 1
    result_version = 1
    client = ElasticsearchClient


@attrs.frozen
class OpenSearchOutput(IndexOutput):
    """Keeps an index of OpenSearch in step with the catalog."""

    hooks_version = 1
    result_version = 1
    client = OpenSearchClient


def _save(feed: Feed, state: _State) -> None:
    feed.state = _encode(state).decode()
    feed.confirm(Batch(feed.namespaces[0], []))


def _refuse_to_overwrite(feed: Feed, index: Index) -> None:
    for batch in feed.changes():
        if not batch.deleted:
            for id, writer in index.writers([record.id for record in batch.records]).items():
                if writer not in (None, feed.catalog_id):
                    raise written_by_another(f"the {batch.namespace[:-1]} '{id}'")


def _deletions(batch: Batch, feed: Feed, shared: Index | None) -> Actions:
    ids = [record.id for record in batch.records]
    if shared:
        ids = [id for id, writer in shared.writers(ids).items() if writer == feed.catalog_id]
    return {id: b'{"delete":{"_id":%b}}\n' % _encode(id) for id in ids}

"""The `elasticsearch` and `opensearch` outputs."""

from collections import deque
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from typing import ClassVar

import attrs
import msgspec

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
from scanner_elasticsearch.documents import document
from scanner_elasticsearch.index import Index, IndexSection

_encode = msgspec.json.Encoder().encode


class _State(msgspec.Struct):
    uuid: str = ""
    held: int = 0
    """The index had at least this many documents of ours."""


@attrs.frozen
class IndexOutput(Output):
    client: ClassVar[type[Client]]

    connection_kwargs: Connection = option("How to reach the server.")
    index: IndexSection = option("The index. It is made if it is not there.")
    patience: float = option("Seconds to keep trying while the server is busy or away.", 30.0)
    batch_size: Size = option("The most that one request carries.", Size(5_000_000))
    connections: int = option("Requests in flight at once.", 3)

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
            if uuid != state.uuid or holdings.ours < state.held:
                feed.restart()
            state = _State(uuid, holdings.ours)
            if feed.has_changes():
                if holdings.others and not feed.take_over:
                    _refuse_to_overwrite(feed, index)
                bulk = Bulk(client, self.index.path, self.batch_size)
                self._send(feed, bulk, state, index if holdings.others else None)
                # A server makes a missing index for a bulk request, with a mapping of its own.
                if index.uuid() != uuid:
                    raise ScannerError(
                        "the index was deleted during the run. Delete any that has taken its "
                        "place, and run again."
                    )
                state.held = index.holdings(feed.catalog_id, feed.namespaces).ours
            feed.state = _encode(state).decode()

    def _send(self, feed: Feed, bulk: Bulk, state: _State, shared: Index | None) -> None:
        """Make the next batches while the server works on the last. No id is in two of them."""
        flying: deque[tuple[Batch, Future[dict[str, str]]]] = deque()

        def land() -> None:
            batch, refused = flying.popleft()
            if batch.deleted:
                state.held -= len(batch.records)
            feed.state = _encode(state).decode()
            feed.confirm(batch, refused.result())

        pool = ThreadPoolExecutor(self.connections)
        try:
            for batch in feed.changes():
                actions = _deletions(batch, feed, shared) if batch.deleted else _writes(batch, feed)
                if len(flying) == self.connections:
                    land()
                flying.append((batch, pool.submit(bulk.send, actions)))
            while flying:
                land()
        finally:
            bulk.abandon()
            pool.shutdown()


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


def _refuse_to_overwrite(feed: Feed, index: Index) -> None:
    for batch in feed.changes():
        if not batch.deleted:
            for id, writer in index.writers([record.id for record in batch.records]).items():
                if writer not in (None, feed.catalog_id):
                    raise written_by_another(f"the {batch.namespace[:-1]} '{id}'")


def _writes(batch: Batch, feed: Feed) -> Actions:
    namespace, catalog_id, is_row = batch.namespace, feed.catalog_id, feed.columns is not None
    return {
        record.id: b'{"index":{"_id":%b}}\n%b\n'
        % (_encode(record.id), _encode(document(record.body, namespace, catalog_id, is_row)))
        for record in batch.records
    }


def _deletions(batch: Batch, feed: Feed, shared: Index | None) -> Actions:
    ids = [record.id for record in batch.records]
    if shared:
        ids = [id for id, writer in shared.writers(ids).items() if writer == feed.catalog_id]
    return {id: b'{"delete":{"_id":%b}}\n' % _encode(id) for id in ids}

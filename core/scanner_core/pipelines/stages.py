"""Runs inputs and aggregators as steps, on the engine's own code."""

from collections.abc import Callable, Iterator

import msgspec

from scanner_core.api.aggregators import Aggregator, Grouping
from scanner_core.api.asset import Asset, Body
from scanner_core.api.errors import ScannerError
from scanner_core.api.inputs import Unlisted
from scanner_core.api.outputs import NAMESPACES
from scanner_core.api.row_steps import Context
from scanner_core.api.rows import Row, Rows, Stream, batched, to_row
from scanner_core.engine.runner.tasks import AssetJob
from scanner_core.engine.workflow.folding import fold
from scanner_core.engine.workflow.source import Source
from scanner_core.pipelines.records import AssetRows, to_record
from scanner_core.pipelines.store import Store

Failed = Callable[[str], None]
"""Called with why an asset failed. It raises unless the job is to continue."""


def listed(source: Source) -> Iterator[Asset]:
    for each in source.walk():
        if isinstance(each, Unlisted):
            raise ScannerError(f"cannot list {each.uri or source.location}: {each.reason}")
        yield each


def read(source: Source, failed: Failed) -> Rows:
    def jobs() -> Iterator[AssetJob]:
        for asset in listed(source):
            entry, row = asset.entry, asset.fields()
            if entry.error:
                failed(f"{asset.uri}: {entry.error}")
            for name, value in (entry.facets or {}).items():
                row.setdefault(name, value)
            entry.facets, entry.error = row, None
            yield AssetJob(asset.uri.removesuffix(asset.name), entry)

    rows = AssetRows(lambda: batched(jobs()))
    rows.namespace = "assets"
    return rows


def aggregate(aggregator: Aggregator, grouping: Grouping, rows: Rows, context: Context) -> Rows:
    """Sort the records into their groups on disk, and fold each group."""
    namespace, kinds = rows.namespace or "assets", set[str]()

    def of(collection: str) -> Grouping:
        return msgspec.structs.replace(grouping, collection_id=collection)

    def member(row: Row) -> tuple[str, str, Body]:
        id, body = to_record(row, namespace, grouping)
        names = grouping.aggregation_facets if namespace == "assets" else ()
        if all(name in body["properties"] for name in names):
            return aggregator.key(body, of(body.get("collection_id", id))), id, body
        return body["item_id"], id, body  # As in a scan, it is a group of its own.

    def folded() -> Iterator[Row]:
        for collection, bodies in store.groups():
            for id, encoded in fold(aggregator, of(collection), bodies).items():
                body = msgspec.json.decode(encoded)
                kinds.add(f"{body.get('type')}s")
                yield to_row(id, body)

    store = Store(map(member, rows), context)
    result = context.kept(Stream(lambda: batched(folded())))
    result.origin = store if namespace == "assets" else None
    made = kinds or {"items" if namespace == "assets" else "collections"}
    result.namespace = next((each for each in NAMESPACES if made == {each}), None)
    return result

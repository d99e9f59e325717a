"""A job's rows as an output sees them."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Literal

import msgspec

from scanner_core.api.aggregators import Grouping
from scanner_core.api.asset import Body
from scanner_core.api.errors import ScannerError
from scanner_core.api.outputs import Batch, Namespace, Output, Record
from scanner_core.api.row_steps import Context
from scanner_core.api.rows import Rows, batched
from scanner_core.engine.workflow.folding import fold_collection
from scanner_core.pipelines.records import to_record
from scanner_core.pipelines.store import Store


class RowFeed:
    """With no catalog behind it, every row is a change, and no deletion is known."""

    is_complete = False

    def __init__(
        self, rows: Rows, namespace: Namespace | None, output: Output, context: Context
    ) -> None:
        takes = output.namespaces
        # An output of items and collections alone builds each from its parts, so needs them all.
        is_nested = "assets" not in takes
        if (namespace and namespace not in takes) or (is_nested and not namespace):
            raise ScannerError(f"it takes {' and '.join(takes)}, not {namespace or 'plain rows'}")
        self._rows, self._context = rows, context
        self._namespace: Namespace = namespace or takes[-1]
        self.namespaces: Sequence[Namespace] = (
            takes if is_nested and namespace == "items" else (self._namespace,)
        )
        self.columns = None if namespace else rows.columns
        self.catalog_id, self.take_over, self.state = context.owner, context.take_over, ""

    def has_changes(self) -> bool:
        return True

    def changes(self) -> Iterator[Batch]:
        return chain.from_iterable(map(self.records, self.namespaces))

    def confirm(self, batch: Batch, refused: Mapping[str, str] | None = None) -> None:
        for id, why in (refused or {}).items():
            raise ScannerError(f"the record {id} was refused: {why}")

    def restart(self) -> None:
        return None

    def records(self, namespace: Namespace) -> Iterator[Batch]:
        if namespace == self._namespace:
            pairs = self._pairs()
        else:
            pairs = iter(self._collections.items() if namespace == "collections" else ())
        encode = msgspec.json.Encoder().encode
        for records in batched(Record(id, encode(body)) for id, body in pairs):
            yield Batch(namespace, records)

    def assets_of(self, item_id: str) -> Iterator[Record]:
        if self._rows.origin is None:
            raise ScannerError("it needs each item's assets: read a catalog, or group assets")
        return self._rows.origin.assets_of(item_id)

    def items_of(self, collection_id: str) -> Iterator[Record]:
        return self._items.items_of(collection_id)

    def get(self, namespace: Literal["items", "collections"], id: str) -> Record | None:
        if namespace == "collections" and id in self._collections:
            return Record(id, msgspec.json.encode(self._collections[id]))
        origin = self._rows.origin
        return self._items.get(namespace, id) or (origin.get(namespace, id) if origin else None)

    def attachment(self, sha1: str, name: str) -> bytes | None:
        return None

    def _pairs(self) -> Iterator[tuple[str, Body]]:
        if self.columns is None:
            return (to_record(row, self._namespace) for row in self._rows)
        return ((str(number), row) for number, row in enumerate(self._rows, 1))

    @cached_property
    def _items(self) -> Store:
        pairs = self._pairs() if self._namespace == "items" else ()
        return Store((("", id, body) for id, body in pairs), self._context)

    @cached_property
    def _collections(self) -> dict[str, Body]:
        """Those of the items, with the extent of these items alone."""
        origin = self._rows.origin
        found: dict[str, Body] = {}
        for id, items in self._items.groups():
            whole = origin.get("collections", id) if origin else None
            fields = whole.body if whole else {}
            grouping = Grouping(id, (), tuple(fields.get("summaries", ())), fields)
            found[id] = msgspec.json.decode(fold_collection(grouping, items)[id])
        return found

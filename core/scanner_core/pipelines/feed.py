"""A job's rows as an output sees them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Literal

import msgspec

from scanner_core.errors import ScannerError
from scanner_core.hooks.outputs import Batch, Namespace, Record
from scanner_core.pipelines.records import to_record
from scanner_core.pipelines.rows import Rows


class RowFeed:
    """With no catalog behind it, every row is a change, and nothing is ever deleted."""

    def __init__(
        self, rows: Rows, namespace: Namespace, is_plain: bool, owner: str, take_over: bool
    ) -> None:
        self._rows = rows
        self.namespaces: Sequence[Namespace] = (namespace,)
        self.columns = (rows.columns or ()) if is_plain else None
        self.catalog_id, self.take_over, self.state = owner, take_over, ""

    def has_changes(self) -> bool:
        return True

    def changes(self) -> Iterator[Batch]:
        return self.records(self.namespaces[0])

    def confirm(self, batch: Batch, refused: Mapping[str, str] | None = None) -> None:
        for id, why in (refused or {}).items():
            raise ScannerError(f"the record {id} was refused: {why}")

    def restart(self) -> None:
        return None

    def records(self, namespace: Namespace) -> Iterator[Batch]:
        encode, done = msgspec.json.Encoder().encode, 0
        for rows in self._rows.batches() if namespace in self.namespaces else ():
            if self.columns is None:
                pairs = [to_record(row, namespace) for row in rows]
            else:
                pairs = [(str(number), row) for number, row in enumerate(rows, done + 1)]
            done += len(rows)
            if pairs:
                yield Batch(namespace, [Record(id, encode(body)) for id, body in pairs])

    def assets_of(self, item_id: str) -> Iterator[Record]:
        raise _needs_catalog("the assets of each item")

    def items_of(self, collection_id: str) -> Iterator[Record]:
        raise _needs_catalog("the items of each collection")

    def get(self, namespace: Literal["items", "collections"], id: str) -> Record | None:
        raise _needs_catalog(f"the {namespace} that the rows belong to")


def _needs_catalog(what: str) -> ScannerError:
    return ScannerError(
        f"this output needs {what}, which only a catalog has. "
        "Name it in a run config, and run that with the `scan` step"
    )

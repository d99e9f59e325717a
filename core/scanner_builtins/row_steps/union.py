"""The `union` step."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import Literal

import attrs

from scanner_core import Record, ScannerError, hookimpl, option
from scanner_core.pipelines import Context, Rows, RowStep, Stream


@attrs.frozen
class Union(RowStep):
    """Appends the rows of earlier jobs. Columns are matched by name, and duplicates are kept."""

    others: list[str] = option("The jobs, in order.", also=["with"])

    hooks_version = 1
    result_version = 1

    def __attrs_post_init__(self) -> None:
        if not self.others:
            raise ValueError("`with` needs a job")

    @hookimpl
    def jobs(self) -> Sequence[str]:
        return self.others

    @hookimpl
    def stream(self, rows: Rows, context: Context) -> Rows:
        parts = [rows, *(context.jobs[name] for name in self.others)]
        united = Stream(lambda: chain.from_iterable(part.batches() for part in parts))
        if all(part.columns is not None for part in parts):
            united.columns = list({name: None for part in parts for name in part.columns or ()})
        if all(part.namespace == rows.namespace for part in parts):
            united.namespace = rows.namespace
            united.origin = _Origins(parts) if all(part.origin for part in parts) else None
        return united


class _Origins:
    """Looks a record up in the origin of each part, so that united items keep their assets."""

    def __init__(self, parts: Sequence[Rows]) -> None:
        self._origins = [part.origin for part in parts if part.origin]

    def assets_of(self, item_id: str) -> Iterator[Record]:
        found = [assets for each in self._origins if (assets := list(each.assets_of(item_id)))]
        if any(assets != found[0] for assets in found[1:]):
            raise ScannerError(
                f"the united jobs have different assets for the item {item_id}; "
                "unite their assets, and make the items afterwards"
            )
        return chain(*found[:1])

    def get(self, namespace: Literal["items", "collections"], id: str) -> Record | None:
        return next(filter(None, (each.get(namespace, id) for each in self._origins)), None)

"""The `limit` step."""

from collections.abc import Iterator

import attrs

from scanner_core import hookimpl, option
from scanner_core.pipelines import Context, Row, Rows, RowStep, Stream


@attrs.frozen
class Limit(RowStep):
    """Keeps the first rows, and then stops the steps before it."""

    count: int = option("The number of rows to keep.", also=["rows"])
    offset: int = option("The number of rows to skip first.", 0)

    hooks_version = 1
    result_version = 1
    keeps_records = True

    def __attrs_post_init__(self) -> None:
        if self.count < 0 or self.offset < 0:
            raise ValueError("`count` and `offset` cannot be negative")

    @hookimpl
    def stream(self, rows: Rows, context: Context) -> Rows:
        return Stream(lambda: self._first(rows), rows.columns)

    def _first(self, rows: Rows) -> Iterator[list[Row]]:
        start, end = self.offset, self.offset + self.count
        for batch in rows.batches() if self.count else ():
            yield batch[max(start, 0) : end]
            start, end = start - len(batch), end - len(batch)
            if end <= 0:
                return

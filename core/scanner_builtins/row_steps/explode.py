"""The `explode` step."""

from collections.abc import Iterator
from typing import Any

import attrs

from scanner_builtins import cql
from scanner_core import hookimpl, option
from scanner_core.pipelines import Context, Row, Rows, RowStep, Stream, batched


@attrs.frozen
class Explode(RowStep):
    """Returns a row for each member of a list. A row with no member stays, with null."""

    column: str = option("The column with the list. Any other value is a list of one.")
    into: str = option("The column for the member. Default: the same one.", "", also=["as"])
    delimiter: str = option("Split text at this, as in a CSV cell with `rain; snow`.", "")

    hooks_version = 1
    result_version = 1

    @hookimpl
    def stream(self, rows: Rows, context: Context) -> Rows:
        target, checked = self.into or self.column, cql.requiring([self.column], rows)
        columns = None if rows.columns is None else list(dict.fromkeys([*rows.columns, target]))

        def exploded() -> Iterator[Row]:
            for row in checked:
                for member in self._members(cql.value_of(row, self.column)) or [None]:
                    yield row | {target: member}

        return Stream(lambda: batched(exploded()), columns)

    def _members(self, value: Any) -> list[Any]:
        if self.delimiter and isinstance(value, str):
            return list(filter(None, map(str.strip, value.split(self.delimiter))))
        return value if isinstance(value, list) else [value]

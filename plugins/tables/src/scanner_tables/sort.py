"""The `sort` step."""

import attrs

from scanner_core import hookimpl, option
from scanner_core.pipelines import Context, Rows
from scanner_tables.relational import Relational
from scanner_tables.table import Table


@attrs.frozen
class Sort(Relational):
    """Sorts rows: numbers by value, then text, then empty cells. Ties keep their order."""

    by: list[str] = option("The columns. `-size` sorts from the largest down.")
    descending: bool = option("Reverse the direction of every column.", False, also=["reverse"])
    as_text: bool = option("Sort text of digits as text too.", False)

    keeps_records = True

    def __attrs_post_init__(self) -> None:
        if not self.by:
            raise ValueError("`by` needs a column")

    @hookimpl
    def stream(self, rows: Rows, context: Context) -> Rows:
        table = Table.of(rows, context, [name.removeprefix("-") for name in self.by])
        order = []
        for name in self.by:
            cell = table.cells[name.removeprefix("-")]
            down = name.startswith("-") != self.descending
            keys = [cell.filled] if self.as_text else cell.order()
            order += [f"{key} {'DESC' if down else 'ASC'} NULLS LAST" for key in keys]
        return table.save(context.scratch(), order).without(table.nested)

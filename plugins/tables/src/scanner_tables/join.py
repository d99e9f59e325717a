"""The `join` step."""

from collections.abc import Iterable, Sequence
from typing import Literal

import attrs

from scanner_core import ScannerError, hookimpl, option
from scanner_core.pipelines import Context, Rows
from scanner_tables.columns import Column
from scanner_tables.relational import Relational
from scanner_tables.table import Table


@attrs.frozen
class Join(Relational):
    """Pairs each row with the rows of an earlier job that agree with it on some columns.

    A column that both sides have comes from the other job as JOB_COLUMN.
    """

    other: str = option("The other job.", also=["with"])
    by: list[str | dict[str, str]] = option(
        "The columns. `{ours: theirs}` pairs two names.", also=["on"]
    )
    how: Literal["inner", "left", "full", "semi", "anti", "update"] = option(
        "`inner`: the pairs. `left`: our unmatched rows too. `full`: theirs too. `semi`, `anti`: "
        "our rows with, or without, a match. `update`: our rows, with the values of their match.",
        "inner",
    )

    def __attrs_post_init__(self) -> None:
        if not self._keys():
            raise ValueError("`by` needs a column")

    @property
    def keeps_records(self) -> bool:  # type: ignore[override]
        return self.how in ("semi", "anti", "update")

    @hookimpl
    def jobs(self) -> Sequence[str]:
        return [self.other]

    @hookimpl
    def stream(self, rows: Rows, context: Context) -> Rows:
        keys = self._keys()
        left = Table.of(rows, context, keys)
        right = Table.of(
            context.jobs[self.other], context, keys.values(), f"the job '{self.other}'"
        )
        ours, theirs = _side(left, "l"), _side(right, "r")
        on = " AND ".join(_equal(ours[a], theirs[b]) for a, b in keys.items())
        kind = "left" if self.how == "update" else self.how
        source = f"{left.sql} l {kind} JOIN {right.sql} r ON {on}"
        if self.how == "update":
            self._refuse_repeats(source, theirs, left)
        if self.how in ("semi", "anti"):
            joined = Table(left.engine, source, ours.values(), "l.n", is_shuffled=True)
        else:
            cells = self._merged(ours, theirs)
            joined = Table(left.engine, source, cells, "row(l.n, r.n)", is_shuffled=True)
        joined.is_partial = left.is_partial or right.is_partial
        # In a full join, the key is all that says what an unmatched row of theirs is.
        return joined if self.how == "full" else joined.without(left.nested)

    def _merged(self, ours: dict[str, Column], theirs: dict[str, Column]) -> Iterable[Column]:
        keys = self._keys()
        if self.how == "full":
            ours |= {a: _either(ours[a], theirs[b], a) for a, b in keys.items()}
        for name, cell in theirs.items():
            if name in keys.values():
                continue
            if name in ours and self.how == "update":
                cell = _either(cell, ours[name], name)
            else:
                while name in ours or (name != cell.name and name in theirs):
                    name = f"{self.other}_{name}"
            ours[name] = attrs.evolve(cell, name=name)
        return ours.values()

    def _keys(self) -> dict[str, str]:
        pairs = [{each: each} if isinstance(each, str) else each for each in self.by]
        return {ours: theirs for pair in pairs for ours, theirs in pair.items()}

    def _refuse_repeats(self, source: str, theirs: dict[str, Column], left: Table) -> None:
        key = f"concat_ws(', ', {', '.join(theirs[name].text for name in self._keys().values())})"
        repeats = f"SELECT min({key}) k FROM {source} GROUP BY l.n HAVING count(*) > 1"
        if (repeated := left.engine.value(f"SELECT min(k) FROM ({repeats})")) is not None:
            raise ScannerError(
                f"the job '{self.other}' has several rows for {repeated}, and `update` takes one"
            )


def _side(table: Table, alias: str) -> dict[str, Column]:
    return {n: attrs.evolve(cell, sql=f"{alias}.{cell.sql}") for n, cell in table.cells.items()}


def _equal(a: Column, b: Column) -> str:
    if not (a.is_json or b.is_json):
        return f"{a.sql} = {b.sql}"
    # The number 7 matches the text 007, but the text 7 does not.
    return f"{a.key} = {b.key} AND ({a.text} = {b.text} OR {a.is_typed} OR {b.is_typed})"


def _either(first: Column, second: Column, name: str) -> Column:
    if first.is_json or second.is_json:
        return Column(name, f"coalesce({first.json}, {second.json})", True)
    return Column(name, f"coalesce({first.sql}, {second.sql})", False)

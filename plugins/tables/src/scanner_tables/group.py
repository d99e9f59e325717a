"""The `group` step."""

from collections.abc import Iterator

import attrs

from scanner_core import hookimpl, option
from scanner_core.pipelines import Context, Rows
from scanner_tables.columns import Column
from scanner_tables.engine import quoted
from scanner_tables.relational import Relational
from scanner_tables.table import Table

Measures = list[str | dict[str, str]]
_NO_NUMBER = "is not a number. Empty the cell, or filter such rows out"
_FUNCTIONS = ("sum", "mean", "min", "max", "distinct", "values")


@attrs.frozen
class Group(Relational):
    """Returns one row for the rows that agree on some columns, sorted by those columns.

    `sum: [size]` makes the column `sum_size`, and `sum: {bytes: size}` calls it `bytes`.
    Empty cells are left out of every measure but `count`.
    """

    by: list[str] = option("The columns. With none, all rows are one group.", [])
    count: str | None = option("A name for the number of rows.", None)
    sum: Measures = option("Columns to sum.", [])
    mean: Measures = option("Columns to average.", [])
    min: Measures = option("Columns to take the minimum of. Text is above numbers.", [])
    max: Measures = option("Columns to take the maximum of.", [])
    distinct: Measures = option("Columns whose distinct values are counted.", [])
    values: Measures = option("Columns whose distinct values are listed, in order.", [])

    def __attrs_post_init__(self) -> None:
        names = [*self.by, *filter(None, [self.count]), *(name for name, _, _ in self._measures())]
        if not names:
            raise ValueError("set `by`, or a measure such as `count`")
        if repeated := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"two columns would be called '{repeated[0]}'")

    @hookimpl
    def stream(self, rows: Rows, context: Context) -> Rows:
        table = Table.of(rows, context, [*self.by, *(of for _, _, of in self._measures())])
        keys = [table.cells[name] for name in self.by]
        # The number 2005 and the text 2005 are one group.
        cells = [attrs.evolve(k, sql=f"min({k.sql})") if k.is_json else k for k in keys]
        if self.count:
            cells.append(Column(self.count, "to_json(count(*))", True))
        cells += [_measure(f, table.cells[of], name) for name, f, of in self._measures()]
        source = f"{table.sql} GROUP BY {', '.join(key.plain.text for key in keys) or '()'}"
        groups = Table(table.engine, source, cells, "0")
        order = [key for name in self.by for key in groups.cells[name].order(strict=False)]
        return groups.save(context.scratch(), order)

    def _measures(self) -> Iterator[tuple[str, str, str]]:
        """Return each one's name, function and column."""
        for function in _FUNCTIONS:
            for each in getattr(self, function):
                named = {f"{function}_{each}": each} if isinstance(each, str) else each
                yield from ((name, function, of) for name, of in named.items())


def _measure(function: str, cell: Column, name: str) -> Column:
    filled = f"FILTER ({cell.text} != '')"
    if function in ("min", "max"):
        first = f"arg_{function}({cell.sql}, row({', '.join(cell.order())})) {filled}"
        return Column(name, first, cell.is_json)
    if function == "distinct":
        return Column(name, f"to_json(count(DISTINCT {cell.plain.text}) {filled})", True)
    if function == "values":
        member = Column(name, "v", cell.is_json)
        keyed = f"{{'key': row({', '.join(member.order(strict=False))}), 'value': v}}"
        listed = f"list_sort([{keyed} FOR v IN list(DISTINCT {cell.plain.sql}) {filled}])"
        return Column(name, f"to_json(coalesce([e.value FOR e IN {listed}], []))", True)
    return _total(cell, name, f"count({cell.sql}) {filled}" if function == "mean" else None)


def _total(cell: Column, name: str, divisor: str | None) -> Column:
    """Add whole numbers exactly, and others to the 15 digits in which 100 - 99.9 is 0.1."""
    refusal = f"CASE WHEN {cell.text} != '' THEN {cell.refusal(_NO_NUMBER)} END"
    whole = f"CASE WHEN {cell.is_whole} THEN {cell.text}::HUGEINT END"
    rest = f"CASE WHEN NOT {cell.is_whole} THEN {cell.strict_number(refusal)} END"
    exact, fractions = f"sum({whole})", f"fsum({rest})"
    total = f"(coalesce({exact}, 0)::DOUBLE + coalesce({fractions}, 0))"
    # The error of a sum goes with the size of its terms, however small the sum itself is.
    size = f"(abs(coalesce({exact}, 0)) + coalesce(sum(abs({rest})), 0))"
    total = f"(round({total}, (14 - floor(log10(greatest({size}, 1e-320))))::INT) + 0)"
    result = f"{total} / nullif({divisor}, 0)" if divisor else total
    too_large = quoted(f"'{name}' is too large for a number")
    sql = (
        f"CASE WHEN isinf({size}) THEN error({too_large}) "
        f"WHEN {fractions} IS NULL AND {divisor is None} THEN {exact}::VARCHAR::JSON "
        f"ELSE to_json(printf('%.15g', {result})::DOUBLE) END"
    )
    return Column(name, sql, True)

"""Dotted names as the columns of a pipeline's rows."""

from collections.abc import Iterable, Sequence

from scanner_builtins.cql.matching import Predicate
from scanner_builtins.cql.names import value_of
from scanner_core.pipelines import Row, Rows


class NestedColumns:
    """Adds a temporary column for each dotted name that reaches inside one of their values."""

    def __init__(self, names: Iterable[str], rows: Rows) -> None:
        self.names = [name for name in dict.fromkeys(names) if _may_be_nested(name, rows)]
        self._rows = rows

    def added(self) -> Rows:
        """Return the rows with those columns, in each row that has such a value."""
        if not self.names:
            return self._rows
        # `where` is the one way to change rows that keeps what they stand for, such as assets.
        rows = self._rows.where(self._add)
        rows.columns = None
        return rows

    def filtered(self, rows: Rows, test: Predicate) -> Rows:
        """Return the rows that pass a test, without the columns that were added."""
        if not self.names:
            return rows.where(test)
        kept = rows.where(lambda row: test(self._remove(row)))
        kept.columns = self._rows.columns
        return kept

    def _add(self, row: Row) -> bool:
        for name in self.names:
            if (value := value_of(row, name)) is not None:
                row[name] = value
        return True

    def _remove(self, row: Row) -> Row:
        for name in self.names:
            if name in row:
                others = {key: value for key, value in row.items() if key != name}
                if value_of(others, name) == row[name] and row[name] is not None:
                    del row[name]
        return row


def requiring(names: Sequence[str], rows: Rows, advice: str = "") -> Rows:
    """Return the same rows, but fail as `Rows.needing` does. The names may be dotted."""
    nested = NestedColumns(names, rows)
    checked = nested.added().needing(names, advice)
    return nested.filtered(checked, Predicate(True)) if nested.names else checked


def _may_be_nested(name: str, rows: Rows) -> bool:
    if rows.columns is None:
        return "." in name
    return name not in rows.columns and any(name.startswith(f"{each}.") for each in rows.columns)

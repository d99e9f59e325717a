"""Rows as a query, so that steps in a row run as one, without passing through Python."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path

import msgspec

from scanner_core import cql
from scanner_core.pipelines import Context, Row, Rows, Spool, check_columns
from scanner_tables.columns import Column
from scanner_tables.conditions import to_sql
from scanner_tables.engine import Engine, quoted


class Table(Rows):
    """`SELECT cells FROM source`, with the rows in the order of `position`."""

    columns: Sequence[str]

    def __init__(
        self,
        engine: Engine,
        source: str,
        cells: Iterable[Column],
        position: str = "row_number() OVER ()",
        is_shuffled: bool = False,
    ) -> None:
        given = list(cells)
        # DuckDB's own names ignore case, so columns go by number.
        self.cells = {c.name: Column(c.name, f"c{n}", c.is_json) for n, c in enumerate(given)}
        named = [f"{cell.sql} AS c{n}" for n, cell in enumerate(given)]
        self.sql = f"(SELECT {', '.join([*named, f'{position} AS n'])} FROM {source})"
        self.engine, self.columns, self._is_shuffled = engine, list(self.cells), is_shuffled

    @classmethod
    def of(
        cls, rows: Rows, context: Context, needed: Iterable[str], what: str = "the rows"
    ) -> "Table":
        """Give any rows as a table that has the needed columns."""
        table = rows if isinstance(rows, Table) else cls._read(context.kept(rows), context)
        # Rows that came from no file with a header, and are none, say nothing of their columns.
        if table.count != 0 or (rows.columns and rows.namespace is None):
            check_columns(needed, table.columns, what)
        absent = [Column(name, "NULL::VARCHAR", False) for name in dict.fromkeys(needed)]
        if absent := [cell for cell in absent if cell.name not in table.cells]:
            return table._derived(table.sql, [*table.cells.values(), *absent])
        return table

    @classmethod
    def _read(cls, rows: Rows, context: Context) -> "Table":
        spool = rows if isinstance(rows, Spool) else Spool.write(rows, context.scratch())
        engine, names = context.shared(Engine), spool.columns
        pointers = [quoted("/" + name.replace("~", "~0").replace("/", "~1")) for name in names]
        size = max(min(spool.longest, 64_000_000) + 1, 1_000_000)
        lines = f"read_ndjson_objects({engine.address(spool.path)}, maximum_object_size={size})"
        source = f"(SELECT json_extract(json, [{', '.join(pointers)}]::VARCHAR[]) v FROM {lines})"
        cells = [Column(name, f"nullif(v[{n}], 'null')", True) for n, name in enumerate(names, 1)]
        table = cls(engine, source, cells)
        table.count = spool.count
        return table

    @classmethod
    def load(cls, folder: Path, engine: Engine) -> "Table":
        kinds, count = msgspec.json.decode((folder / "about.json").read_bytes())
        cells = [Column(name, f"c{n}", is_json) for n, (name, is_json) in enumerate(kinds)]
        file = engine.address(folder / "rows.parquet")
        source = f"read_parquet({file}, file_row_number=true, hive_partitioning=false)"
        table = cls(engine, source, cells, "file_row_number")
        table.count = count
        return table

    def save(self, folder: Path, order: Sequence[str] = ()) -> "Table":
        cells = ", ".join(cell.sql for cell in self.cells.values()) or "NULL"
        target = f"{self.engine.address(folder)[:-1]}/rows.parquet'"
        options = "FORMAT parquet, COMPRESSION uncompressed, ROW_GROUP_SIZE 30000"
        query = self._query(cells, order)
        count = self.engine.value(f"COPY ({query}) TO {target} ({options})")
        kinds = [(cell.name, cell.is_json) for cell in self.cells.values()]
        (folder / "about.json").write_bytes(msgspec.json.encode((kinds, count)))
        return self.load(folder, self.engine)

    def make(self) -> Iterator[list[Row]]:
        pairs = ", ".join(f"{quoted(cell.name)}, {cell.sql}" for cell in self.cells.values())
        decode = msgspec.json.Decoder().decode_lines
        for batch in self.engine.batches(self._query(f"json_object({pairs})")):
            yield decode("\n".join([line for (line,) in batch]))

    def where(self, condition: cql.Condition) -> Rows:
        try:
            test = to_sql(condition, self.cells)
        except NotImplementedError:
            return super().where(condition)
        return self._derived(f"{self.sql} WHERE {test}", self.cells.values())

    def select(self, names: Mapping[str, str]) -> Rows:
        if not set(names.values()) <= set(self.cells):
            return super().select(names)
        cells = [(new, self.cells[old]) for new, old in names.items()]
        return self._derived(self.sql, [Column(new, old.sql, old.is_json) for new, old in cells])

    def _derived(self, source: str, cells: Iterable[Column]) -> "Table":
        return Table(self.engine, source, cells, "n", self._is_shuffled)

    def _query(self, cells: str, order: Sequence[str] = ()) -> str:
        by = f" ORDER BY {', '.join([*order, 'n'])}" if order or self._is_shuffled else ""
        return f"SELECT {cells} FROM {self.sql}{by}"

"""Rows as a query, so that steps in a row run as one, without passing through Python."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import attrs
import msgspec

from scanner_builtins import cql
from scanner_core.pipelines import Context, Row, Rows, Spool, check_columns
from scanner_tables.columns import Column
from scanner_tables.conditions import to_sql
from scanner_tables.engine import Engine, quoted

# These files are read once or twice, so all that would make them smaller is time lost.
_PARQUET = "FORMAT parquet, COMPRESSION uncompressed, DICTIONARY_SIZE_LIMIT 0"
_CELLS_A_GROUP = 150_000


class Table(Rows):
    """`SELECT cells FROM source`, with the rows in the order of `position`."""

    columns: Sequence[str]
    is_partial = False
    """It comes from no rows and no header, which say nothing of the columns that there would be."""
    nested: Sequence[str] = ()
    """The columns that `of` added for dotted names. They are not part of the rows."""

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
        """Return any rows as a table that has the needed columns."""
        table = rows if isinstance(rows, Table) else cls._read(context.kept(rows), context)
        needed = list(needed)
        if (nested := cql.NestedColumns(needed, table)).names and not table.is_partial:
            wider = nested.added()
            wider.columns = table.columns
            table = cls._read(wider, context)
            table.nested = nested.names
        return table.needing(needed, of=what)

    def without(self, names: Sequence[str]) -> "Table":
        cells = [cell for name, cell in self.cells.items() if name not in names]
        return self._derived(self.sql, cells) if names else self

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
        table.count, table.is_partial = spool.count, not spool.count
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
        query = self._query(cells, order)
        group = max(_CELLS_A_GROUP // max(len(self.cells), 5), 2048)
        count = self.engine.value(
            f"COPY ({query}) TO {target} ({_PARQUET}, ROW_GROUP_SIZE {group})"
        )
        kinds = [(cell.name, cell.is_json) for cell in self.cells.values()]
        (folder / "about.json").write_bytes(msgspec.json.encode((kinds, count)))
        saved = self.load(folder, self.engine)
        saved.is_partial = self.is_partial
        return saved

    def keep(self, folder: Path) -> Rows:
        if self._is_shuffled:
            return self.save(folder)
        # A filter over a file of this run is quicker to run again than to write down.
        self.count = self.engine.value(f"SELECT count(*) FROM {self.sql}")
        return self

    def make(self) -> Iterator[list[Row]]:
        pairs = ", ".join(f"{quoted(cell.name)}, {cell.sql}" for cell in self.cells.values())
        decode = msgspec.json.Decoder().decode_lines
        for batch in self.engine.batches(self._query(f"json_object({pairs})")):
            yield decode("\n".join([line for (line,) in batch]))

    def needing(self, names: Sequence[str], advice: str = "", of: str = "the rows") -> "Table":
        if not self.is_partial:
            check_columns(names, self.columns, of, advice)
        absent = [
            Column(n, "NULL::VARCHAR", False) for n in dict.fromkeys(names) if n not in self.cells
        ]
        return self._derived(self.sql, [*self.cells.values(), *absent]) if absent else self

    def where(self, test: Callable[[Row], object]) -> Rows:
        if isinstance(test, cql.Predicate):
            with suppress(NotImplementedError):
                sql = to_sql(test.condition, self.cells)
                return self._derived(f"{self.sql} WHERE {sql}", self.cells.values())
        tested = super().where(test)
        tested.columns = None if self.is_partial else self.columns
        return tested

    def select(self, names: Mapping[str, str]) -> Rows:
        cells = [attrs.evolve(self.cells[old], name=new) for new, old in names.items()]
        return self._derived(self.sql, cells)

    def _derived(self, source: str, cells: Iterable[Column]) -> "Table":
        table = Table(self.engine, source, cells, "n", self._is_shuffled)
        table.is_partial = self.is_partial
        return table

    def _query(self, cells: str, order: Sequence[str] = ()) -> str:
        by = f" ORDER BY {', '.join([*order, 'n'])}" if order or self._is_shuffled else ""
        return f"SELECT {cells} FROM {self.sql}{by}"

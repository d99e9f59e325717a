"""The `read_csv` input."""

import codecs
import csv
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Literal

import attrs

from scanner_core import ScannerError, hookimpl, option, path_to_uri
from scanner_core.pipelines import Context, Row, Rows, RowsInput, running
from scanner_tables.columns import Column
from scanner_tables.csv_layout import BLANKS, LONGEST_ROW, Layout
from scanner_tables.engine import Engine, EngineError, quoted
from scanner_tables.table import Table

_UNDERSTOOD = ("location", "size", "modified_time", "datetime", "start_datetime", "end_datetime")
"""The columns to which a scan assigns a meaning, in whatever case the header has them."""


@attrs.define
class ReadCsv(RowsInput):
    """A CSV file with a header. Every cell stays text, so that 007 is not 7."""

    path: Path = option("The file. A name that ends in .gz is unzipped.")
    delimiter: str | None = option(
        "The column delimiter. Default: detected among , ; | and tab.", None
    )
    encoding: str = option("The text encoding, such as cp1252 or utf-16.", "utf-8")
    skip: int | None = option(
        "Rows to skip above the header. Default: any title in one cell.", None
    )
    units: int | None = option("Rows to skip below the header, such as units.", None)
    footer: int | None = option("Rows to skip at the end, such as a total.", None)
    decimal: Literal[".", ","] | None = option(
        "The file's decimal mark. With it, numbers such as 1.234,5 are read as 1234.5.", None
    )

    hooks_version = 1
    result_version = 2
    libraries = ("duckdb",)

    def __attrs_post_init__(self) -> None:
        self.delimiter = "\t" if self.delimiter in ("tab", "\\t") else self.delimiter
        if self.delimiter is not None and not re.fullmatch(r'[^"\r\n\0]', self.delimiter):
            raise ValueError("the delimiter is one character, or `tab`")
        if min(self.skip or 0, self.units or 0, self.footer or 0) < 0:
            raise ValueError("skip, units and footer cannot be below 0")
        try:
            self.encoding = codecs.lookup(self.encoding).name.removesuffix("-sig")
        except LookupError as error:
            raise ValueError(str(error)) from error

    @hookimpl
    def location(self) -> str:
        return path_to_uri(str(self.path))

    def rows(self) -> Iterator[Row]:
        with running() as context:
            table = self._table(context)
            names = {name: name for name in table.columns}
            for name in table.columns:
                if name.lower() in _UNDERSTOOD and name.lower() not in names:
                    names[name.lower()] = names.pop(name)
            yield from table.select(names)

    def stream(self, rows: Rows, context: Context) -> Rows:
        return self._table(context)

    def load(self, folder: Path, context: Context) -> Rows:
        return Table.load(folder, context.shared(Engine))

    def _table(self, context: Context) -> Table:
        table = self._whole(context)
        count, cells = table.count or 0, table.cells.values()
        if self.footer:
            return Table(table.engine, f"{table.sql} WHERE n < {count - self.footer}", cells, "n")
        if self.footer is None and count > 1:
            label = f"coalesce({', '.join(cell.sql for cell in cells)})"
            last = table.engine.value(f"SELECT {label} FROM {table.sql} WHERE n = {count - 1}")
            # Some tables have a row of that name in each group: there it is data.
            same = f"SELECT count(*) FROM {table.sql} WHERE {label} = {quoted(last)}"
            if re.fullmatch(r"(?i)(grand )?totals?:?", last) and table.engine.value(same) == 1:
                raise ScannerError(
                    f"the last row of {self.path}, '{last}', looks like a sum of the others. "
                    "Leave it out with `footer: 1`, or keep it with `footer: 0`"
                )
        return table

    def _whole(self, context: Context) -> Table:
        if self.path.exists() and not self.path.is_file():
            raise ScannerError(f"{self.path} is not a regular file")
        layout = Layout.of(self.path, self.encoding, self.delimiter, self.skip, self.units)
        if self.encoding == "utf-8" and all(layout.header) and not (layout.above or self.units):
            try:
                return self._load(layout, context, is_raw=True)
            except EngineError:
                pass  # The slower reader takes untidy files, and names the line of a real error.
        names = tuple(filter(None, layout.header))
        tidy = Layout(context.scratch() / "tidy.csv", "utf-8", ",", 0, names)
        with tidy.path.open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file)
            writer.writerow(names)
            filled = (row for row in layout.rows() if any(cell.strip(BLANKS) for cell in row))
            writer.writerows(islice(filled, self.units, None))
        return self._load(tidy, context)

    def _load(self, layout: Layout, context: Context, is_raw: bool = False) -> Table:
        engine, count = context.shared(Engine), len(layout.header)
        types = ", ".join(f"c{n}: 'VARCHAR'" for n in range(count))
        compression = "gzip" if layout.path.suffix.lower() == ".gz" else "none"
        file = (
            f"read_csv({engine.address(layout.path)}, auto_detect=false, header=true, "
            f"delim={quoted(layout.delimiter)}, quote='\"', escape='\"', columns={{{types}}}, "
            f"compression='{compression}', hive_partitioning=false, "
            f"max_line_size={LONGEST_ROW}, buffer_size={2 * LONGEST_ROW})"
        )
        cleaned = ", ".join(f"{self._cell(f'c{n}', is_raw)} AS c{n}" for n in range(count))
        filled = " OR ".join(f"c{n} IS NOT NULL" for n in range(count))
        source = f"(SELECT {cleaned} FROM {file}) WHERE {filled}"
        cells = [Column(name, f"c{n}", False) for n, name in enumerate(layout.header)]
        return Table(engine, source, cells).save(context.scratch())

    def _cell(self, sql: str, is_raw: bool) -> str:
        # Trimming costs several times as much as reading, and few cells need it.
        padded = " OR ".join(f"contains({sql}, {quoted(blank)})" for blank in BLANKS)
        trimmed = f"nullif(trim({sql}, {quoted(BLANKS)}), '')"
        if is_raw:  # After more than one space, DuckDB takes a quote for part of the text.
            trimmed = f"if({sql} LIKE '  %\"%', error('untidy'), {trimmed})"
        sql = f"CASE WHEN {padded} THEN {trimmed} ELSE {sql} END"
        if self.decimal is None:
            return sql
        separators = "".join(each for each in ".,' \xa0" if each != self.decimal)
        whole = f"(?:[0-9]+|[1-9][0-9]{{0,2}}(?:[{separators}][0-9]{{3}})+)"
        number = quoted(f"[-+]?{whole}(?:[{self.decimal}][0-9]+)?(?:[eE][-+]?[0-9]+)?")
        plain = f"translate({sql}, {quoted(self.decimal + separators)}, '.')"
        return f"CASE WHEN regexp_full_match({sql}, {number}) THEN {plain} ELSE {sql} END"

"""The `intake_esm` input."""

import bz2
import csv
import gzip
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import attrs
import msgspec

from scanner_core import (
    Entry,
    Listed,
    Lister,
    Part,
    ScannerError,
    Unlisted,
    hiding_credentials,
    hookimpl,
    option,
    path_to_uri,
    unguarded,
)

_OPENERS: dict[str, Any] = {".csv": open, ".gz": gzip.open, ".bz2": bz2.open}
_Row = dict[str, Any]


class _Assets(msgspec.Struct):
    column_name: str
    format: str | None = None
    format_column_name: str | None = None


class _Header(msgspec.Struct):
    assets: _Assets
    catalog_file: str | None = None
    catalog_dict: list[_Row] | None = None


@attrs.define
class IntakeEsmInput(Lister):
    """Lists the files of an intake-esm catalogue, with its columns as their facets, as text."""

    path: Path = option("The catalogue's JSON file.")

    hooks_version = 1
    result_version = 1

    @hookimpl
    def location(self) -> str:
        return path_to_uri(str(self.path))

    @hookimpl
    def list(self, part: Part | None) -> Iterator[Listed]:
        return hiding_credentials(self._entries())

    def _entries(self) -> Iterator[Entry | Unlisted]:
        try:
            header = msgspec.json.decode(self.path.read_text("utf-8-sig"), type=_Header)
        except (msgspec.DecodeError, UnicodeError) as error:
            raise ScannerError(f"this is not an ESM catalogue's JSON file: {error}") from error
        assets, pathless = header.assets, []
        for number, row in self._rows(header):
            if not (path := str(row.pop(assets.column_name, None) or "").strip()):
                pathless.append(number)
                continue
            format = row.pop(assets.format_column_name or "", None) or assets.format
            facets = {name: value for name, value in row.items() if value not in ("", None)}
            is_store = str(format).startswith("zarr")
            yield Entry(self._uri(path), facets=facets or None, is_store=is_store)
        if pathless:
            yield Unlisted(
                "",
                f"{len(pathless):,} rows have nothing under '{assets.column_name}'; "
                f"the first is row {pathless[0]}",
            )

    def _uri(self, path: str) -> str:
        if "://" in path.removeprefix("file://"):
            return path.rstrip("/")
        return os.path.normpath(self.path.parent / path.removeprefix("file://"))

    def _rows(self, header: _Header) -> Iterator[tuple[int, _Row]]:
        if header.catalog_dict is not None:
            return enumerate(header.catalog_dict, 1)
        if not (name := header.catalog_file):
            raise ScannerError("it has neither `catalog_file` nor `catalog_dict`")
        table = Path(self._uri(name))
        if "://" in name.removeprefix("file://"):
            # A catalogue that was downloaded still names its table by URL.
            table = self.path.with_name(table.name)
            if not table.is_file():
                raise ScannerError(f"its table is at {name}; download that to {table}")
        if table.suffix.lower() not in _OPENERS:
            raise ScannerError(f"its table must be .csv, .csv.gz or .csv.bz2, not {table.name}")
        return _read_table(table, header.assets.column_name)


def _read_table(table: Path, path_column: str) -> Iterator[tuple[int, _Row]]:
    with _OPENERS[table.suffix.lower()](table, "rt", encoding="utf-8-sig", newline="") as file:
        reader = csv.reader(file, strict=True, skipinitialspace=True)
        rows = (cells for row in reader if any(cells := list(map(str.strip, row))))
        try:
            names = next(rows, [])
            _check_names(names, path_column)
            for cells in rows:
                if any(cells[len(names) :]) or len(cells) < len(names):
                    raise csv.Error(f"{len(cells)} cells under {len(names)} names")
                pairs = zip(names, cells, strict=False)
                yield reader.line_num, {name: unguarded(cell) for name, cell in pairs if name}
        except csv.Error as error:
            raise ScannerError(f"{table}, line {reader.line_num}: {error}") from error
        except UnicodeError as error:
            raise ScannerError(f"{table} is not UTF-8; save it as that") from error


def _check_names(names: list[str], path_column: str) -> None:
    if path_column not in names:
        advice = ", and columns must be parted by commas" if len(names) == 1 else ""
        raise csv.Error(
            f"the header needs the column '{path_column}'{advice}; it has: {', '.join(names)[:300]}"
        )
    if repeated := [name for name in names if name and names.count(name) > 1]:
        raise csv.Error(f"the header has '{repeated[0]}' twice")

"""Writes rows as CSV, with no cell that a spreadsheet would run."""

import re
import shutil
import tempfile
from collections.abc import Iterable, Sequence
from itertools import chain
from operator import itemgetter
from types import NoneType
from typing import Any, BinaryIO

import msgspec

from scanner_core.api.asset import Body
from scanner_core.api.ids import as_text

_FORMULA = re.compile(r"[\t\r]|\s*(?:[=@]|[+-](?!(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?\Z))")
_STARTS_FORMULA = re.compile(r"[\s=@+-]")
_NEEDS_QUOTES = re.compile('[,"\\r\\n]').search
_NEVER_FORMULAS = {NoneType, bool, int, float, list, dict}
_encode_lines = msgspec.json.Encoder(order="sorted").encode_lines


def write_table(
    file: BinaryIO, batches: Iterable[list[Body]], columns: Sequence[str] | None = None
) -> list[str]:
    """Write rows under a header, and return the header. By default it has every column."""
    if not columns:
        return _write_all_columns(file, batches)
    file.write(csv_lines([columns]))
    for rows in batches:
        file.write(csv_lines([tuple(map(row.get, columns)) for row in rows]))
    return list(columns)


def csv_lines(rows: Sequence[Sequence[Any]]) -> bytes:
    """Return rows of JSON values as CSV in UTF-8, with no cell that a spreadsheet would run."""
    # By columns this is over twice as fast as csv.writer, which looks at every character.
    columns = list(map(_cells, zip(*rows, strict=True)))
    lines = map(",".join, zip(*columns, strict=True)) if columns else [""] * len(rows)
    return "".join([(line or '""' * len(columns)) + "\r\n" for line in lines]).encode()


def unguarded(cell: str) -> str:
    """Remove the apostrophe that `write_table` puts before what looks like a formula."""
    return cell[1:] if cell[:1] == "'" and _FORMULA.match(cell, 1) else cell


def _cells(column: Sequence[Any]) -> Sequence[str]:
    kinds = set(map(type, column))
    if kinds <= _NEVER_FORMULAS:  # JSON holds no line break, so one call can encode them all.
        text = _encode_lines(column).decode().replace('"', '""')
        cells = text.split("\n")[:-1]
        if "," in text or '"' in text:
            cells = [f'"{cell}"' if "," in cell or '"' in cell else cell for cell in cells]
        return [cell if cell != "null" else "" for cell in cells] if NoneType in kinds else cells
    if kinds != {str}:
        column = [v if type(v) is str else "" if v is None else as_text(v) for v in column]
    if _STARTS_FORMULA.search("".join(set(map(itemgetter(0), filter(None, column))))):
        column = [f"'{cell}" if _FORMULA.match(cell) else cell for cell in column]
    if not any(map("".join(column).__contains__, ',"\r\n')):
        return column
    return ['"' + c.replace('"', '""') + '"' if _NEEDS_QUOTES(c) else c for c in column]


def _write_all_columns(file: BinaryIO, batches: Iterable[list[Body]]) -> list[str]:
    """Read the records once. The header is known only at the end, so the rows wait on disk."""
    columns: dict[str, Any] = {}
    parts: list[tuple[int, int]] = []
    with tempfile.TemporaryFile() as waiting:
        for rows in batches:
            columns.update(dict.fromkeys(chain.from_iterable(rows)))
            lines = csv_lines([tuple(map(row.get, columns)) for row in rows])
            parts.append((len(columns), waiting.write(lines)))
        file.write(csv_lines([list(columns)] if columns else []))
        waiting.seek(0)
        for width, size in parts:
            if width == len(columns):
                break
            file.write(_padded(waiting.read(size), len(columns) - max(width, 1)))
        shutil.copyfileobj(waiting, file)
    return list(columns)


def _padded(lines: bytes, cells: int) -> bytes:
    """Add empty cells to each row. A line break ends a row only outside quotes."""
    pieces = lines.split(b'"')
    ending = b"," * cells + b"\r\n"
    pieces[::2] = [piece.replace(b"\r\n", ending) for piece in pieces[::2]]
    return b'"'.join(pieces)

"""Records and tables go to standard output, and everything else to standard error."""

import re
import sys
from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any

import click
import msgspec

from scanner_core.api.outputs import Record

_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f\ud800-\udfff]")


def printable(text: object) -> str:
    """Escape the characters with which a file's name could command a terminal."""
    return _CONTROL.sub(lambda found: ascii(found[0])[1:-1], str(text))


def say(message: str) -> None:
    """Print a message on standard error."""
    click.echo(printable(message), err=True)


def print_json(value: Any) -> None:
    """Print a value as indented JSON."""
    click.echo(msgspec.json.format(msgspec.json.encode(value)))


def print_records(records: Iterable[Record]) -> None:
    """Print one JSON object a line, or indented on a terminal."""
    lines: Iterable[bytes] = (record.line() for record in records)
    if sys.stdout.isatty():
        lines = (msgspec.json.format(line) + b"\n" for line in lines)
    while chunk := b"".join(islice(lines, 500)):
        # A notebook's standard output takes only text.
        click.echo(chunk if hasattr(sys.stdout, "buffer") else chunk.decode(), nl=False)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[Any]], title: str = "") -> None:
    """Print aligned columns. On a terminal, long cells wrap; in a pipe, a row is one line."""
    table = [[_cell(value) for value in row] for row in rows]
    if not sys.stdout.isatty():
        widths = [max(map(len, column)) for column in zip(columns, *table, strict=True)]
        lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in (columns, *table)]
        click.echo("\n".join([printable(title), *lines] if title else lines))
        return
    from rich import box
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    heads = [Column(Text(name), overflow="fold") for name in columns]
    shown = Table(
        *heads, title=Text(printable(title), "bold"), title_justify="left", box=box.SIMPLE
    )
    for row in table:
        shown.add_row(*map(Text, row))
    Console().print(shown)


def _cell(value: Any) -> str:
    if isinstance(value, list | tuple):
        return ", ".join(map(_cell, value))
    text = f"{value:,}" if type(value) is int else "" if value is None else value
    return printable(text).replace("\n", "\\n")


def many(count: int, noun: str) -> str:
    """Return `1 asset` or `2,000 assets`."""
    return f"{count:,} {noun}{'' if count == 1 else 's'}"

"""Reads lines within the limits that both formats share."""

from collections.abc import Iterator
from typing import TextIO

from scanner_core import ScannerError

MAX_LINE = 1_000_000
MAX_HEADER_LINES = 100_000
TOO_LARGE = "the file is larger than max_table_size, so its table was not read"


def read_lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(MAX_LINE + 1):
        if len(line) > MAX_LINE:
            raise ScannerError(f"a line exceeds the limit of {MAX_LINE:,} characters")
        yield line

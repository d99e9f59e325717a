"""Parses NASA Ames, by Gaines and Hipskind's Format Specification for Data Exchange, version 1.3.

ICARTT is the same with commas.
"""

import itertools
import math
import re
from array import array
from collections.abc import Iterable
from typing import TextIO

import attrs
import numpy as np
from numpy.typing import NDArray

from scanner_core import ScannerError
from scanner_nasa_ames.lines import MAX_HEADER_LINES, read_lines

MAX_COUNT = 1_000_000
"""The limit for variables, and for points along an axis."""


@attrs.define(eq=False)
class Column:
    label: str
    scale: float = 1
    missing: float = math.nan
    values: NDArray[np.float64] = attrs.Factory(lambda: np.empty(0))

    def numbers(self) -> NDArray[np.float64]:
        """Return the scaled values, with NaN for those that are missing."""
        return np.where(self.values == self.missing, np.nan, self.values * self.scale)


class _Records:
    """A record starts on a new line, may run over several, and may end with a remark."""

    def __init__(self, file: TextIO) -> None:
        self._file, self._lines, self._waiting, self.line = file, read_lines(file), "", 0

    def rewind(self, line: int) -> None:
        """Go back to just after a line."""
        self._file.seek(0)
        self._lines = itertools.islice(read_lines(self._file), line, None)
        self._waiting, self.line = "", line

    def rest(self) -> tuple[str, Iterable[str]]:
        """Return the line that `has_more` found, and all lines from that one on."""
        return self._waiting, itertools.chain([self._waiting], self._file)

    def has_more(self) -> bool:
        while not self._waiting.strip(" \t\n\0\x1a"):
            if not (line := next(self._lines, "")):
                return False
            self._waiting, self.line = line, self.line + 1
        return True

    def text(self) -> str:
        line, self._waiting = self._waiting, ""
        if not line:
            line, self.line = next(self._lines, ""), self.line + 1
        if not line:
            raise ScannerError(f"the file is truncated: it ends at line {self.line - 1:,}")
        return re.sub(r"\s\{[^{}]*\}\s*$", "", line).strip() if "{" in line else line.strip()

    def numbers(self, count: int) -> list[float]:
        found: list[float] = []
        while len(found) < count:
            words = self.text().replace(",", " ").split()[: count - len(found)]
            try:
                found += map(float, words)
            except ValueError:
                shown = " ".join(words)[:60]
                raise ScannerError(f"line {self.line:,} should hold numbers: {shown}") from None
        return found

    def counts(self, count: int) -> list[int]:
        return [self.checked(each) for each in self.numbers(count)]

    def checked(self, count: float) -> int:
        if not (0 <= count <= MAX_COUNT and count.is_integer()):
            raise ScannerError(f"line {self.line:,} should count to {MAX_COUNT:,} at most: {count}")
        return int(count)


class AmesFile:
    """The specification's names are in the comments."""

    def __init__(self, file: TextIO, skipped: int) -> None:
        self._records = records = _Records(file)
        for _ in range(skipped):
            records.text()
        self.has_commas = records.has_more() and "," in records.rest()[0].partition("{")[0]
        self.length, self.index = records.counts(2)  # NLHEAD, FFI
        if self.length > MAX_HEADER_LINES:
            raise ScannerError(f"the header exceeds the limit of {MAX_HEADER_LINES:,} lines")
        last_line = records.line - 1 + self.length
        names = ("creator", "institution", "source", "title")  # ONAME, ORG, SNAME, MNAME
        self.texts = {name: records.text() for name in names}
        records.numbers(2)
        year, month, day, *_ = records.counts(6)  # DATE, RDATE
        self.date = f"{year:04d}-{month:02d}-{day:02d}" if year >= 1000 else ""
        rank = self.index // 1000
        self.steps = records.numbers(1 if self.index in (2160, 2310) else rank)  # DX
        self.per_record = records.counts(1)[0] if self.index in (1020, 2160) else 1  # NVPM, LENX
        grid = self._grid(rank - 1) if self.index in (2010, 3010, 4010) else []
        self.axes = [Column(records.text()) for _ in range(rank)]  # XNAME, the unbounded last
        for axis, values in zip(self.axes, grid, strict=False):
            axis.values = np.array(values)
        self.primary = self._columns(*records.counts(1))
        self.auxiliary: list[Column] = []
        self._text_count = 0
        if self.index != 1001 and (count := records.counts(1)[0]):  # NAUXV
            self._text_count = records.counts(1)[0] if self.index == 2160 else 0  # NAUXC
            self.auxiliary = self._columns(count - self._text_count, self._text_count)
        self.comments = [records.text() for _ in range(last_line - records.line)]

    def _grid(self, rank: int) -> list[list[float]]:
        lengths, given = self._records.counts(rank), self._records.counts(rank)  # NX, NXDEF
        axes = [self._records.numbers(max(count, 1)) for count in given]
        return [
            axis if len(axis) >= length else [axis[0] + step * n for n in range(length)]
            for axis, length, step in zip(axes, lengths, self.steps, strict=False)
        ]

    def _columns(self, count: int, texts: int = 0) -> list[Column]:
        records = self._records
        scales, missing = records.numbers(count), records.numbers(count)
        records.numbers(texts)
        for _ in range(texts):
            records.text()
        labels = [records.text() for _ in range(count + texts)]
        return [Column(*each) for each in zip(labels, scales, missing, strict=False)]

    def read_table(self, wanted: list[Column]) -> None:
        """Fill in the values of some columns."""
        header_end = self._records.line
        if self.index == 1001 and self._records.has_more():
            try:
                return self._read_rows(wanted)
            except ValueError:
                # Records are wrapped or damaged. The slower reader handles one and names the other.
                self._records.rewind(header_end)
        self._read_records(wanted)

    def _read_rows(self, wanted: list[Column]) -> None:
        """Read a table that has one record on each line, as nearly all have, with NumPy."""
        columns = [*self.axes, *self.primary]
        # Asking for the last column too proves that each line is a whole record.
        places = [*map(columns.index, wanted), len(columns) - 1]
        first, lines = self._records.rest()
        delimiter = "," if first.count(",") >= max(len(columns) - 1, 1) else None
        table = np.loadtxt(lines, delimiter=delimiter, usecols=places, comments=None, ndmin=2)
        for column, values in zip(wanted, table.T, strict=False):
            column.values = values

    def _read_records(self, wanted: list[Column]) -> None:
        found = {each: array("d") for each in wanted}
        records, index, (*bounded, unbounded) = self._records, self.index, self.axes

        def read(columns: list[Column], times: int = 1) -> list[float]:
            places = [(n, found[each]) for n, each in enumerate(columns) if each in found]
            numbers: list[float] = []
            for _ in range(times):
                numbers = records.numbers(len(columns))
                for place, values in places:
                    values.append(numbers[place])
            return numbers

        while records.has_more():
            if index == 2160:
                records.text()
            first = [] if index == 2160 else [unbounded]
            mark = read(first + (self.primary if index == 1001 else self.auxiliary))[len(first) :]
            if index in (2110, 2160, 2310):
                if not mark:
                    raise ScannerError(f"index {index} needs an auxiliary variable for the count")
                count = 0 if mark[0] == self.auxiliary[0].missing else records.checked(mark[0])
            if index == 1010:
                read(self.primary)
            elif index in (2110, 2160):
                for _ in range(self._text_count):
                    records.text()
                read(bounded + self.primary, count)
            elif index != 1001:
                lengths = [len(axis.values) for axis in bounded] or [self.per_record]
                lengths = [count] if index == 2310 else lengths
                for _ in range(len(self.primary) * math.prod(lengths[1:]) * bool(lengths[0])):
                    records.numbers(lengths[0])
        if index == 1020 and (marks := found.get(unbounded)):
            marks.append(marks[-1] + (self.per_record - 1) * self.steps[0])
        for column, values in found.items():
            column.values = np.array(values)

"""Finds a CSV file's delimiter and header, and reads its rows a line at a time."""

import csv
import gzip
import re
from collections import Counter
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path

import attrs

from scanner_core import ScannerError
from scanner_tables.csv_units import is_number, unit_in

LONGEST_ROW = 2_000_000
MOST_COLUMNS = 2000
BLANKS = " \t\xa0"

_DELIMITERS = ",;\t|"
_SAMPLE = 200
_NO_NAME = re.compile(r"(?![12][0-9]{3}$)[-+]?[0-9]+(?:[.,][0-9]+)?")
"""A number that is no year."""
_FENCE = re.compile(r"(?:```|~~~)[`~]*\w*")
_COLUMN_NAME = re.compile(r"[a-z][a-z0-9_]*")

Sample = list[tuple[int, list[str]]]
"""The first rows that hold something, each with the number of rows above it."""


@attrs.frozen
class Layout:
    """Where the table is in a file."""

    path: Path
    encoding: str
    delimiter: str
    above: int = 0
    """The number of rows above the header."""
    header: tuple[str, ...] = ()
    """An empty name is a column that must be empty too."""

    @classmethod
    def of(
        cls, path: Path, encoding: str, delimiter: str | None, skip: int | None, units: int | None
    ) -> "Layout":
        with closing(cls(path, encoding, ",")._lines()) as lines:
            if declared := re.fullmatch(r'"?sep=(.)"?\s*', next(lines, "")):  # Excel's own hint.
                delimiter, skip = delimiter or declared[1], skip or 1
        choices = [cls(path, encoding, each) for each in delimiter or _DELIMITERS]
        samples = {each: each._sample(skip or 0) for each in choices}
        starts = {each: _titles(samples[each]) if skip is None else 0 for each in choices}
        layout = max(choices, key=lambda each: _fit(each.delimiter, samples[each], starts[each]))
        if not (sample := samples[layout]):
            for _ in layout._records():  # An error in the first row is a better message.
                pass
            raise ScannerError(f"{path} is empty: it needs a header")
        start = starts[layout]
        above, cells = sample[start]
        if skip is None:
            layout._check_header(sample, start)
        below = [row for _, row in sample[start + 1 :]]
        # A cell with no name above it is another error, which `rows` reports.
        fits = below and not any(cell and not name for name, cell in zip_longest(cells, below[0]))
        if units is None and fits and (unit := unit_in(below[0], below[1:])):
            raise ScannerError(
                f"row {sample[start + 1][0] + 1} of {path} looks like a row of units: it has "
                f"'{unit[:40]}' above a column of numbers. Leave it out with `units: 1`, or keep "
                "it with `units: 0`"
            )
        return attrs.evolve(layout, above=above, header=_header(cells, layout, above + 1))

    def _check_header(self, sample: Sample, start: int) -> None:
        """Refuse to guess where the row before the chosen header may be the header too."""
        if not start:
            return
        (previous, title), (above, cells) = sample[start - 1 : start + 1]
        doubt = ""
        if any(map(_NO_NAME.fullmatch, cells)):
            doubt = "holds numbers"
        elif _is_comment(title):
            has_numbers = any(is_number(cell) for _, row in sample[start + 1 :] for cell in row)
            is_prose = any(" " in cell.lstrip("# ") for cell in title)
            if len(title) == len(cells) and not (is_prose or has_numbers):
                doubt = "is below a # line with as many cells"
        elif len(title) == 1 and previous + 1 == above and self.delimiter in ",;":
            with closing(self._lines()) as lines:
                line = next(islice(lines, above, None))
            if _COLUMN_NAME.fullmatch(title[0]) or f"{self.delimiter} " in line:
                doubt = f"is below '{title[0][:40]}', a title or the name of a single column"
        if doubt:
            raise ScannerError(
                f"row {above + 1} of {self.path} {doubt}, and may be the header or data. Say "
                f"where the header is with `skip: {above}` or `skip: {previous}`"
            )

    def rows(self) -> Iterator[list[str]]:
        """Yield the cells under the header's names. A short row is filled up."""
        width = len(self.header)
        unnamed = [n for n, name in enumerate(self.header) if not name]
        fence = 0
        for line, cells in islice(self._records(), self.above + 1, None):
            if fence and any(cell.strip(BLANKS) for cell in cells):
                raise ScannerError(
                    f"line {line} of {self.path} is below the Markdown fence on line {fence}, "
                    "which ends the table. Remove what follows the fence"
                )
            if _is_fence(cells):
                fence = line
                continue
            if len(cells) == 1 < width and cells[0].startswith("# "):
                continue
            cells += [""] * (width - len(cells))
            if unnamed or len(cells) > width:
                for n in (*unnamed, *range(width, len(cells))):
                    if cells[n].strip(BLANKS):
                        raise ScannerError(
                            f"line {line} of {self.path} has '{cells[n][:40]}' in column {n + 1}, "
                            f"which has no name in the header, row {self.above + 1}. Quote cells "
                            f"that hold {self.delimiter!r}, name the column, or `skip` a title"
                        )
                cells = [cell for cell, name in zip(cells, self.header, strict=False) if name]
            yield cells

    def _lines(self) -> Generator[str, None, None]:
        opened = gzip.open if self.path.suffix.lower() == ".gz" else open
        encoding = "utf-8-sig" if self.encoding == "utf-8" else self.encoding
        with opened(self.path, "rt", encoding=encoding, newline="") as file:
            try:
                while line := file.readline(LONGEST_ROW + 1):
                    if len(line) > LONGEST_ROW:
                        raise ScannerError(
                            f"{self.path} has a line past the limit of {LONGEST_ROW:,} characters"
                        )
                    if "\0" in line:
                        raise UnicodeError
                    yield line
            except UnicodeError:
                raise ScannerError(
                    f"{self.path} is not text in {self.encoding}. Save it as CSV in UTF-8, or set "
                    "its `encoding`, such as cp1252 or utf-16"
                ) from None

    def _records(self) -> Iterator[tuple[int, list[str]]]:
        """Yield each row with the line that it starts on."""
        csv.field_size_limit(max(csv.field_size_limit(), LONGEST_ROW))
        read = partial(csv.reader, delimiter=self.delimiter, skipinitialspace=True)
        lines, line = self._lines(), 1
        try:
            # A quote in a leading comment need not be closed.
            while (text := next(lines, "")).startswith("# "):
                yield line, next(read([text.rstrip("\r\n")]))
                line += 1
            reader, first = read(chain([text], lines), strict=True), line
            for cells in reader:
                yield line, cells
                line = first + reader.line_num
        except csv.Error as error:
            raise _BadQuote(
                f"line {line} of {self.path} has a quote that is not closed, or text after a "
                f"closing one ({error})"
            ) from error

    def _sample(self, skip: int) -> Sample:
        sample = []
        try:
            for number, (_, cells) in islice(enumerate(self._records()), skip, None):
                if any(cells := [cell.strip(BLANKS) for cell in cells]) and not _is_fence(cells):
                    sample.append((number, cells))
                if len(sample) == _SAMPLE:
                    break
        except _BadQuote:
            return sample  # With the right delimiter, `rows` comes to it again.
        return sample


class _BadQuote(ScannerError):
    pass


def _fit(delimiter: str, sample: Sample, titles: int) -> tuple[int, ...]:
    """Rank a delimiter: does it split the header, how many rows are as wide, and how wide.

    A comma loses a tie, since it is the one that names and numbers hold.
    """
    if not sample:
        return False, -1
    width = len(sample[titles][1])
    return (
        width > 1,
        sum(len(cells) == width for _, cells in sample) - titles,
        delimiter != ",",
        width,
    )


def _is_fence(cells: list[str]) -> bool:
    return bool(cells and _FENCE.fullmatch(cells[0].strip(BLANKS)) and not any(cells[1:]))


def _is_comment(cells: list[str]) -> bool:
    return cells[0].startswith("#")


def _comments(sample: Sample) -> int:
    """Count the leading comments. The last is none if it is the header, as in `#id,name`."""
    count = next((at for at, (_, cells) in enumerate(sample) if not _is_comment(cells)), 0)
    if not count:
        return 0
    last, following = sample[count - 1][1], sample[count][1]
    width = max(len(cells) for _, cells in sample[count:])
    is_header = last[0] == "#" or any(map(_NO_NAME.fullmatch, following))
    return count - (is_header and len(last) == width and any(last[1:] or last[0][1:]))


def _titles(sample: Sample) -> int:
    """Count the comments, and the rows of one cell above a table of several columns."""
    comments = _comments(sample)
    width = max((len(cells) for _, cells in sample if not _is_comment(cells)), default=0)
    for start, (_, cells) in enumerate(sample[comments:-1], comments):
        if any(cells[1:]) and not (_is_comment(cells) and len(cells) != width):
            narrow = len(sample[comments][1])
            wide = sum(any(row[1:]) or len(row) > narrow for _, row in sample[start:])
            return start if wide * 2 > len(sample) - start else comments
    return comments


def _header(cells: list[str], layout: Layout, row: int) -> tuple[str, ...]:
    while not cells[-1]:
        cells.pop()
    if len(cells) > MOST_COLUMNS:
        raise ScannerError(f"{layout.path} has more than the limit of {MOST_COLUMNS:,} columns")
    for name, count in Counter(filter(None, cells)).items():
        if count > 1:
            raise ScannerError(f"the header of {layout.path}, row {row}, has '{name}' twice")
    return tuple(cells)

"""The `nasa_ames` and `badc_csv` extraction methods."""

import io
import re
from abc import abstractmethod
from collections.abc import Iterator
from pathlib import Path
from typing import ClassVar, TextIO

import attrs

from scanner_core import Asset, ExtractionMethod, Facets, ScannerError, Size, hookimpl, option

NASA_AMES_PRESET = Path(__file__).with_name("nasa_ames.yml")
BADC_CSV_PRESET = Path(__file__).with_name("badc_csv.yml")

MOST_LINE = 1_000_000
MOST_HEADER_LINES = 100_000
_OPENING = 4096


@attrs.frozen
class _TextFormat(ExtractionMethod):
    skip_other_formats: bool = option("Give nothing for other text, rather than fail.", False)
    max_table_size: Size = option(
        "Of a larger file only the header is read, and not the columns of time and place.",
        8_000_000,
    )

    reads_content = True
    signature: ClassVar[re.Pattern[str]]
    complaint: ClassVar[str]

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        with io.TextIOWrapper(asset.open(), "utf-8-sig", errors="replace") as file:
            if found := self.signature.search(file.read(_OPENING)):
                file.seek(0)
                is_small = asset.size is not None and asset.size <= self.max_table_size
                return self.describe(_lines(file), found, is_small)
        if self.skip_other_formats:
            return None
        raise ScannerError(self.complaint)

    @abstractmethod
    def describe(self, lines: Iterator[str], signature: re.Match[str], is_small: bool) -> Facets:
        """Give the facets of a file that has the signature."""


@attrs.frozen
class NasaAmes(_TextFormat):
    """Reads a NASA Ames file of any index, or an ICARTT file.

    Gives `title`, `creator`, `institution`, `source`, `variables`, the time range and the box.
    """

    # NDACC puts a line of its own first.
    signature = re.compile(
        r"\A\s*(?:.*\n)??[ \t]*\d+[ \t,]+(1001|1020|2160|2[13]10|[1-4]010)\b(?!\.)"
    )
    complaint = "not NASA Ames: it does not start with the header's length and a file format index"

    def describe(self, lines: Iterator[str], signature: re.Match[str], is_small: bool) -> Facets:
        from scanner_nasa_ames.ames import describe

        return describe(lines, signature[0].count("\n"), is_small)


@attrs.frozen
class BadcCsv(_TextFormat):
    """Reads a BADC-CSV file.

    Gives `title`, `creator`, `source`, `variables`, the time range and the box.
    """

    signature = re.compile(r'(?im)^\W*Conventions"? *(?P<delimiter>[,;\t])\W*G\W+BADC-CSV')
    complaint = "not BADC-CSV: it does not start with Conventions,G,BADC-CSV"

    def describe(self, lines: Iterator[str], signature: re.Match[str], is_small: bool) -> Facets:
        from scanner_nasa_ames.badc import describe

        return describe(lines, signature["delimiter"], is_small)


def _lines(file: TextIO) -> Iterator[str]:
    while line := file.readline(MOST_LINE + 1):
        if len(line) > MOST_LINE:
            raise ScannerError(f"a line passes the limit of {MOST_LINE:,} characters")
        yield line

"""The `nasa_ames` and `badc_csv` extraction methods."""

import io
import re
from abc import abstractmethod
from pathlib import Path
from typing import ClassVar, TextIO

import attrs

from scanner_core import Asset, ExtractionMethod, Facets, ScannerError, Size, hookimpl, option

NASA_AMES_PRESET = Path(__file__).with_name("nasa_ames.yml")
BADC_CSV_PRESET = Path(__file__).with_name("badc_csv.yml")

_OPENING = 4096
_VOLUME_AND_DATE = re.compile(r"(?:.*\n){5}\s*\d+[ \t,]+\d+\D*\n\s*\d{2,4}(?:[ \t,]+\d+){5}")


@attrs.frozen
class _TextFormat(ExtractionMethod):
    skip_other_formats: bool = option("Skip other text files instead of failing.", False)
    max_table_size: Size = option(
        "In a larger file only the header is read, not the time and position columns.",
        500_000_000,
    )

    hooks_version = 1
    result_version = 2
    reads_content = True
    signature: ClassVar[re.Pattern[str]]
    complaint: ClassVar[str]
    media_type: ClassVar[str]

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        with io.TextIOWrapper(asset.open(), "utf-8-sig", errors="replace") as file:
            if found := self.recognise(file.read(_OPENING)):
                file.seek(0)
                is_small = asset.size is not None and asset.size <= self.max_table_size
                return self.describe(asset, file, found, is_small) | {"media_type": self.media_type}
        if self.skip_other_formats:
            return None
        raise ScannerError(self.complaint)

    def recognise(self, opening: str) -> re.Match[str] | None:
        return self.signature.search(opening)

    @abstractmethod
    def describe(
        self, asset: Asset, file: TextIO, signature: re.Match[str], is_small: bool
    ) -> Facets:
        """Return the facets of a file that has the signature."""


@attrs.frozen
class NasaAmes(_TextFormat):
    """Reads a NASA Ames file of any index, or an ICARTT file.

    Returns `title`, `creator`, `institution`, `source`, `variables`, the time range and the box.
    """

    # NDACC puts a line of its own first.
    media_type = "text/plain"
    signature = re.compile(
        r"\A\s*(?:.*\n)??[ \t]*\d+[ \t,]+(1001|1020|2160|2[13]10|[1-4]010)\b(?!\.)"
    )
    complaint = "not NASA Ames: it does not start with the header's length and a file format index"

    def recognise(self, opening: str) -> re.Match[str] | None:
        found = self.signature.search(opening)
        # Any table of numbers may start with `12 1001`.
        if found and self.skip_other_formats and not _VOLUME_AND_DATE.match(opening, found.end()):
            return None
        return found

    def describe(
        self, asset: Asset, file: TextIO, signature: re.Match[str], is_small: bool
    ) -> Facets:
        from scanner_nasa_ames.ames import describe

        return describe(asset, file, signature[0].count("\n"), is_small)


@attrs.frozen
class BadcCsv(_TextFormat):
    """Reads a BADC-CSV file.

    Returns `title`, `creator`, `source`, `variables`, the time range and the box.
    """

    media_type = "text/csv"
    signature = re.compile(r'(?im)^\W*Conventions"? *(?P<delimiter>[,;\t])\W*G\W+BADC-CSV')
    complaint = "not BADC-CSV: it does not start with Conventions,G,BADC-CSV"

    def describe(
        self, asset: Asset, file: TextIO, signature: re.Match[str], is_small: bool
    ) -> Facets:
        from scanner_nasa_ames.badc import describe

        return describe(asset, file, signature["delimiter"], is_small)

"""The `text_file` input."""

import gzip
import os
from collections.abc import Iterator
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import unquote

import attrs

from scanner_core import (
    Entry,
    Listed,
    Lister,
    Part,
    ScannerError,
    hiding_credentials,
    hookimpl,
    option,
    path_to_uri,
    without_credentials,
)

LONGEST_LINE = 16_384


@attrs.define
class TextFile(Lister):
    """One URI a line, plain or gzipped. Opens no listed file unless a step needs it.

    A relative path starts at the listing's folder. Empty lines and lines that start with # are
    skipped.
    """

    path: Path = option("The listing, in UTF-8. A name that ends in .gz is unzipped.")

    hooks_version = 1
    result_version = 2

    @hookimpl
    def location(self) -> str:
        return path_to_uri(str(self.path))

    @hookimpl
    def list(self, part: Part | None) -> Iterator[Listed]:
        return hiding_credentials(map(Entry, self._uris()))

    @hookimpl
    def with_credentials(self, uri: str) -> str:
        return self._signed.get(uri, uri)

    @cached_property
    def _signed(self) -> dict[str, str]:
        return {bare: uri for uri in self._uris() if (bare := without_credentials(uri)) != uri}

    def _uris(self) -> Iterator[str]:
        opened = gzip.open if self.path.suffix.lower() == ".gz" else open
        with opened(self.path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE + 1), ""), 1):
                if "\0" in line:
                    raise ScannerError(f"line {number} is not text; save the listing as UTF-8")
                if len(line) > LONGEST_LINE:
                    raise ScannerError(
                        f"line {number} is past the limit of {LONGEST_LINE:,} characters"
                    )
                uri = line.strip()
                if uri[:1] != "/" or "//" in uri or "/." in uri or uri[-1] == "/":
                    uri = self._tidy(uri)
                if uri:
                    yield uri if uri.isascii() else path_to_uri(uri)

    def _tidy(self, text: str) -> str:
        text = text.removeprefix("\ufeff")  # Listings joined by `cat` keep their byte-order marks.
        if len(text) > 1 and text[0] == text[-1] == '"':  # As a spreadsheet saves a column.
            text = text[1:-1].replace('""', '"').strip()
        if not text or text[0] == "#":
            return ""
        if text.startswith("file:///"):
            text = unquote(text.removeprefix("file://"), errors="surrogateescape")
        elif "://" in text:
            return text.rstrip("/")
        return "/" + os.path.normpath(self.path.parent / text).lstrip("/")

"""The `read_json_lines` input."""

import gzip
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import attrs
import msgspec

from scanner_core import ScannerError, hookimpl, option, path_to_uri
from scanner_core.pipelines import Row, RowsInput, to_row

LONGEST_LINE = 16_000_000


@attrs.define
class ReadJsonLines(RowsInput):
    """One JSON object a line, plain or gzipped. Records that Scanner wrote become flat rows."""

    path: Path = option("The file, in UTF-8. A name that ends in .gz is unzipped.")

    hooks_version = 1
    result_version = 1

    @hookimpl
    def location(self) -> str:
        return path_to_uri(str(self.path))

    def rows(self) -> Iterator[Row]:
        opened = gzip.open if self.path.suffix.lower() == ".gz" else open
        decode = msgspec.json.Decoder(dict[str, Any]).decode
        with opened(self.path, "rt", encoding="utf-8-sig", errors="surrogateescape") as file:
            for number, line in enumerate(iter(partial(file.readline, LONGEST_LINE + 1), ""), 1):
                if len(line) > LONGEST_LINE:
                    raise self._fault(number, f"past the limit of {LONGEST_LINE:,} characters")
                if line.isspace():
                    continue
                try:
                    row = decode(line)
                except UnicodeError:
                    raise self._fault(number, "not UTF-8; save the file as UTF-8") from None
                except (msgspec.DecodeError, RecursionError) as error:
                    raise self._fault(number, f"not one JSON object ({error})") from None
                yield _unwrapped(row) if len(row) == 2 else row

    def _fault(self, line: int, what: str) -> ScannerError:
        return ScannerError(f"line {line} of {self.path} is {what}")


def _unwrapped(row: Row) -> Row:
    match row:
        case {"id": str(id), "body": {"type": "asset" | "item", "properties": dict()} as body}:
            return to_row(id, body)
        case {"id": str(id), "body": {"type": "collection", "item_count": _} as body}:
            return to_row(id, body)
        case {"id": str(), "body": dict(body)}:
            return body
    return row

"""For inputs that read rows: a pipeline gets the rows, and a scan the assets that they name."""

import datetime as dt
import re
from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from scanner_core.api.credentials import hiding_credentials
from scanner_core.api.errors import ScannerError
from scanner_core.api.ids import as_text
from scanner_core.api.inputs import Entry, Listed, Lister, Part
from scanner_core.api.plugin import hookimpl
from scanner_core.api.redaction import without_credentials
from scanner_core.api.row_steps import Context, Streams
from scanner_core.api.rows import Row, Rows, Stream, batched
from scanner_core.api.times import to_time

_NOT_FACETS = (
    "filename",
    "extension",
    "size",
    "modified_time",
    "categories",
    "item_id",
    "collection_id",
)
_SIZE = re.compile(r"([0-9]{1,18})(?:\.0*)?")
# Ten digits that start like a year are a date and an hour.
_POSIX_TIME = re.compile(r"(?!(?:19|20)[0-9]{8}$)([0-9]{9,10})(?:\.[0-9]*)?")


class RowsInput(Lister, Streams, ABC):
    """In a scan, each row is the asset at its `location`, with the other columns as facets.

    The columns `size` and `modified_time` are the asset's size and time.
    """

    @abstractmethod
    def rows(self) -> Iterable[Row]:
        """Yield new rows with JSON values."""

    def stream(self, rows: Rows, context: Context) -> Rows:
        return Stream(lambda: batched(self.rows()))

    @hookimpl
    def list(self, part: Part | None) -> Iterator[Listed]:
        return hiding_credentials(_entry(row, number) for number, row in enumerate(self.rows(), 1))


def _entry(row: Row, number: int) -> Entry:
    uri = row.pop("location", None)
    if not (isinstance(uri, str) and (uri.startswith("/") or "://" in uri)):
        raise ScannerError(f"row {number} needs an absolute path or a URL in `location`")
    facets = {
        name: without_credentials(value) if type(value) is str else value
        for name, value in row.items()
        if name not in _NOT_FACETS
    }
    entry = Entry(uri, facets=facets)
    try:
        if (size := row.get("size")) not in (None, ""):
            entry.size = _size(as_text(size))
        if (modified := row.get("modified_time")) not in (None, ""):
            entry.modified_ns = _seconds(as_text(modified)) * 1_000_000_000
    except ValueError as error:
        entry.error = str(error)
    return entry


def _size(text: str) -> int:
    if not (found := _SIZE.fullmatch(text)):
        raise ValueError(f"the column `size` holds '{text[:80]}', not a whole number of bytes")
    return int(found[1])


def _seconds(text: str) -> int:
    if found := _POSIX_TIME.fullmatch(text):
        return int(found[1])
    try:
        return int(dt.datetime.fromisoformat(to_time(text)).timestamp())
    except ValueError as error:
        raise ValueError(f"in the column `modified_time`, {error}") from error

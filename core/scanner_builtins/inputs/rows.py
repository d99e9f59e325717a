"""For inputs that read rows: a pipeline gets the rows, and a scan the assets that they name."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator

from scanner_builtins.inputs.named import NamesInput
from scanner_core import Entry, Listed, Part, ScannerError, hookimpl, without_credentials
from scanner_core.pipelines import Context, Row, Rows, Stream, Streams, batched

_NOT_FACETS = (
    "filename",
    "extension",
    "size",
    "modified_time",
    "categories",
    "item_id",
    "collection_id",
)


class RowsInput(NamesInput, Streams, ABC):
    """In a scan, each row is the asset at its `location`, with the other columns as facets."""

    @abstractmethod
    def rows(self) -> Iterable[Row]:
        """Give new rows with JSON values."""

    def stream(self, rows: Rows, context: Context) -> Rows:
        return Stream(lambda: batched(self.rows()))

    @hookimpl
    def list(self, part: Part | None) -> Iterator[Listed]:
        for number, row in enumerate(self.rows(), 1):
            uri = row.pop("location", None)
            if not (isinstance(uri, str) and (uri.startswith("/") or "://" in uri)):
                raise ScannerError(f"row {number} needs an absolute path or a URL in `location`")
            facets = {k: v for k, v in row.items() if k not in _NOT_FACETS}
            yield Entry(without_credentials(uri), facets=facets)

"""The `json_lines` output."""

from concurrent.futures import ThreadPoolExecutor
from typing import BinaryIO

import attrs

from scanner_builtins.outputs.selection import Selection, exclude_option, include_option
from scanner_core import Feed, Record, WholeFile


@attrs.define
class JsonLines(WholeFile):
    """A file with one record a line: collections and items by id, then assets by location."""

    include: list[str] = include_option()
    exclude: list[str] = exclude_option()

    hooks_version = 1
    result_version = 1

    def fill(self, file: BinaryIO, feed: Feed) -> None:
        selection, is_row = Selection(self.include, self.exclude), feed.columns is not None
        # Writing takes a third of the time, so it goes on while the next batch is read.
        with ThreadPoolExecutor(1) as writer:
            written = writer.submit(file.write, b"")
            for namespace in feed.namespaces:
                for batch in feed.records(namespace):
                    lines = b"".join(map(Record.line, selection.records(batch.records, is_row)))
                    written.result()
                    written = writer.submit(file.write, lines)
            written.result()

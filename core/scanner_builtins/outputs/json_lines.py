"""The `json_lines` output."""

from typing import BinaryIO

import attrs

from scanner_core import Feed, Record, WholeFile


@attrs.define
class JsonLines(WholeFile):
    """A file with one record a line: collections and items by id, then assets by location."""

    hooks_version = 1
    result_version = 1

    def fill(self, file: BinaryIO, feed: Feed) -> None:
        for namespace in feed.namespaces:
            for batch in feed.records(namespace):
                file.write(b"".join(map(Record.line, batch.records)))

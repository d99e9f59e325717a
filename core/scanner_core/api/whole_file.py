"""For outputs that replace one file whole."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import attrs

from scanner_core.api.files import replacing, written_paths
from scanner_core.api.ids import digest
from scanner_core.api.options import option
from scanner_core.api.outputs import Feed, Output
from scanner_core.api.plugin import hookimpl
from scanner_core.api.uris import path_to_uri


@attrs.define
class WholeFile(Output, ABC):
    """An output that rewrites one file when a record, an option or the file itself has changed."""

    path: Path = option("The file. It is replaced whole, atomically.")

    @abstractmethod
    def fill(self, file: BinaryIO, feed: Feed) -> None:
        """Write all of the feed's records."""

    def files(self) -> list[Path]:
        """Return `path`, and any file that `fill` writes beside it."""
        return [self.path]

    @hookimpl
    def destination(self) -> str:
        return path_to_uri(str(self.path))

    @hookimpl
    def paths(self) -> Sequence[Path]:
        return [path for file in self.files() for path in written_paths(file)]

    @hookimpl
    def write(self, feed: Feed) -> None:
        is_there = all(map(Path.is_file, self.files()))
        if feed.has_changes() or not is_there or feed.state != self._state(feed):
            with replacing(self.path) as file:
                self.fill(file, feed)
            feed.state = self._state(feed)

    def _state(self, feed: Feed) -> str:
        stamps = [(found.st_size, found.st_mtime_ns) for found in map(Path.stat, self.files())]
        return digest(ascii(self), feed.namespaces, stamps)

"""For outputs that replace one file whole."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO

import attrs

from scanner_core import (
    Feed,
    Output,
    digest,
    hookimpl,
    option,
    path_to_uri,
    replacing,
    written_paths,
)


@attrs.define
class WholeFile(Output, ABC):
    """Writes its file anew when a record or an option has changed, or the file itself has."""

    path: Path = option("The file. It is replaced whole, atomically.")

    @abstractmethod
    def fill(self, file: BinaryIO, feed: Feed) -> None:
        """Write all of the feed's records."""

    def files(self) -> list[Path]:
        """Give `path`, and any file that `fill` writes beside it."""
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

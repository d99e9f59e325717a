from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from typing import IO, ClassVar

from scanner_core.api.inputs import Entry
from scanner_core.api.plugin import Plugin, hookspec


class ArchiveFormat(Plugin, ABC):
    """Reads the members of one kind of archive, for a description's `expand`."""

    suffixes: ClassVar[tuple[str, ...]] = ()
    """The endings of the file names that it reads, in lower case."""

    @hookspec
    @abstractmethod
    def members(
        self, file: IO[bytes]
    ) -> Iterator[tuple[Entry, Callable[[], IO[bytes]] | IO[bytes] | str]]:
        """Yield each file, with an opener, a stream to read now, or the name that it links to."""

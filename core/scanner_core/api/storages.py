"""Base classes for a storage that wraps others, and for the files that a storage opens."""

import errno
import io
from collections.abc import Sequence
from typing import Any, BinaryIO

from scanner_core.api.inputs import Entry, Storage


class RoutingStorage(Storage):
    """Passes each URI on to another storage. A subclass implements `route`."""

    def route(self, uri: str) -> tuple[Storage, str]:
        """Return the storage that reads a URI, and the URI to ask it for."""
        raise NotImplementedError

    def open(self, uri: str, entry: Entry | None) -> BinaryIO:
        storage, address = self.route(uri)
        return storage.open(address, entry)

    def stat(self, uri: str) -> Entry:
        storage, address = self.route(uri)
        return storage.stat(address)

    def local_path(self, uri: str) -> str | None:
        storage, address = self.route(uri)
        return storage.local_path(address)

    def members(self, uri: str) -> Sequence[str]:
        storage, address = self.route(uri)
        return storage.members(address)


class SeekableFile(io.RawIOBase):
    """An unbuffered, read-only file of `size` bytes. A subclass implements `read_at`."""

    def __init__(self, size: int) -> None:
        self.size, self._position = size, 0

    def read_at(self, offset: int, count: int) -> bytes:
        """Return up to `count` bytes. The range is never empty, and lies within the file."""
        raise NotImplementedError

    def readable(self) -> bool:
        return True

    seekable = readable

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        if (position := offset + (0, self._position, self.size)[whence]) < 0:
            raise OSError(errno.EINVAL, "a seek to before the start of the file")
        self._position = position
        return position

    def read(self, size: int | None = -1) -> bytes:
        if size is None or size < 0:
            return self.readall()
        count = min(size, self.size - self._position)
        data = self.read_at(self._position, count) if count > 0 else b""
        self._position += len(data)
        return data

    def readall(self) -> bytes:
        return b"".join(iter(lambda: self.read(self.size), b""))

    def readinto(self, buffer: Any) -> int:
        data = self.read(len(view := memoryview(buffer).cast("B")))
        view[: len(data)] = data
        return len(data)

"""A base class for the files that a storage opens."""

import errno
import io
from typing import Any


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

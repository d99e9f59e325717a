"""Temporary copies of the archives that can be read only from start to end.

The workers of a run share them, so that a compressed tar is decompressed once. A copy is one file:
the offset of its index, the bytes of all members, and the index.
"""

import fcntl
import io
import os
import tempfile
import time
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import IO

from scanner_core.api.seekable_file import SeekableFile

_HEADER = 8
_BLOCK = 1 << 20
_MOST_BYTES = 4_000_000_000
_MOST_FILES = 10_000
_KEPT_FOR_EACH_WORKER = 4
"""The most recent copies stay whatever their size, since their members may be in the queue."""


class SpoolFile:
    def __init__(self, file: IO[bytes], spool: "Spool") -> None:
        self._file, self._spool = file, spool

    def index(self) -> bytes | None:
        """Return the index if the copy is complete, and otherwise start the copy again."""
        if offset := int.from_bytes(self._file.read(_HEADER)):
            self._file.seek(offset)
            return self._file.read()
        self._file.truncate(0)
        self._file.seek(_HEADER)
        return None

    def append(self, stream: IO[bytes], size: int) -> tuple[int, int]:
        """Copy a member, and return its offset and CRC-32."""
        offset, checksum = self._file.tell(), 0
        while size:
            if not (block := stream.read(min(size, _BLOCK))):
                raise EOFError("a member is cut off")
            self._file.write(block)
            size, checksum = size - len(block), zlib.crc32(block, checksum)
            self._spool.on_progress()
        return offset, checksum

    def finish(self, index: bytes | None) -> None:
        """Let other workers in. Without an index, they read the archive for themselves."""
        if index and (offset := self._file.tell()) > _HEADER:
            self._file.write(index)
            self._file.seek(0)
            self._file.write(offset.to_bytes(_HEADER))
            self._spool.count_written(offset)
        self._file.flush()
        if not any(os.pread(self._file.fileno(), _HEADER, 0)):
            self.discard()
        fcntl.flock(self._file, fcntl.LOCK_UN)

    def discard(self) -> None:
        if isinstance(self._file.name, str):
            with suppress(FileNotFoundError):
                os.unlink(self._file.name)

    def open(self, offset: int, size: int) -> IO[bytes]:
        return io.BufferedReader(_Slice(self._file, offset, size))

    def close(self) -> None:
        self._file.close()


class Spool:
    def __init__(self) -> None:
        self.folder = ""
        """Made and deleted by the coordinator. A worker that cannot see it keeps its own copies."""
        self.workers = 1
        self.on_progress: Callable[[], None] = _ignore
        self._bytes = self._files = 0

    def acquire(self, key: str) -> SpoolFile:
        """Return the file for an archive, locked against other workers until `finish`."""
        if not os.path.isdir(self.folder):
            return SpoolFile(tempfile.TemporaryFile(), self)
        path = os.path.join(self.folder, key)
        file = open(path, "r+b", opener=_created)  # noqa: SIM115
        while True:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                self.on_progress()  # If the worker that has the lock hangs, it is stopped.
                time.sleep(0.01)
            else:
                os.utime(file.fileno())
                return SpoolFile(file, self)

    def count_written(self, size: int) -> None:
        self._bytes, self._files = self._bytes + size, self._files + 1
        is_due = self._bytes > _MOST_BYTES / 16 or self._files > _MOST_FILES / 16
        if is_due and os.path.isdir(self.folder):
            self._bytes = self._files = 0
            self._prune()

    def _prune(self) -> None:
        copies, total = [], 0
        for each in list(os.scandir(self.folder)):
            with suppress(FileNotFoundError):  # Another worker may be pruning too.
                copies.append((each.stat().st_mtime, each.stat().st_size, each.path))
        for rank, (_, size, path) in enumerate(sorted(copies, reverse=True)):
            total += size
            is_over = total > _MOST_BYTES or rank > _MOST_FILES
            if is_over and rank >= _KEPT_FOR_EACH_WORKER * self.workers:
                with suppress(FileNotFoundError):
                    os.unlink(path)


@contextmanager
def shared(spools: Sequence[Spool], workers: int) -> Iterator[None]:
    """Provide the folder in which the workers of a run share their copies."""
    with tempfile.TemporaryDirectory(prefix="scanner-") if spools else nullcontext("") as folder:
        for spool in spools:
            spool.folder, spool.workers = folder, workers
        yield


class _Slice(SeekableFile):
    """A range of a file, with a position of its own."""

    def __init__(self, file: IO[bytes], offset: int, size: int) -> None:
        super().__init__(size)
        self._file, self._offset = file, offset

    def read_at(self, offset: int, count: int) -> bytes:
        return os.pread(self._file.fileno(), count, self._offset + offset)


def _created(path: str, flags: int) -> int:
    return os.open(path, flags | os.O_CREAT, 0o600)


def _ignore() -> None:
    pass

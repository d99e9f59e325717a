"""A seekable file that requests only the parts that are read."""

import errno
import io
from collections import OrderedDict
from collections.abc import Callable
from typing import TYPE_CHECKING

from scanner_core import TransientError
from scanner_object_store.stores import Piece, Remote, version

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

BLOCK = 1 << 16
HEAD = 4 * BLOCK
"""The first request's length: most headers, and all of a small file."""
_LONGEST_TAIL = 16 * BLOCK
_MOST_IN_REQUEST = 128
_MOST_KEPT = 512


class RangedFile(io.RawIOBase):
    """Reads in blocks, and further ahead for as long as the reader goes straight on."""

    def __init__(
        self, remote: Remote, head: Piece, tail: Piece | None, report: Callable[[int], None]
    ) -> None:
        """On closing, `report` is called with how much of the file's end was wanted."""
        self._report, self._reach = report, 0
        self._remote, self._entry, self._size = remote, head.entry, head.entry.size or 0
        self._blocks: OrderedDict[int, bytes] = OrderedDict()
        self._position = 0
        self._run = range(HEAD // BLOCK)
        """The blocks that were last requested, with those that led straight to them."""
        self._keep(self._run, head)
        if tail and version(tail.entry) == version(head.entry):
            first = (self._size - len(tail.data)) // BLOCK
            self._keep(range(first, -(-self._size // BLOCK)), tail)

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (0, self._position, self._size)[whence]
        if position < 0:
            raise OSError(errno.EINVAL, "Invalid argument")
        self._position = position
        return position

    def readall(self) -> bytes:
        return self.read()

    def read(self, size: int | None = -1) -> bytes:
        end = self._size if size is None or size < 0 else min(self._position + size, self._size)
        parts = []
        if self._position >= max(HEAD, self._size - _LONGEST_TAIL):
            self._reach = max(self._reach, self._size - self._position)
        while self._position < end:
            number, offset = divmod(self._position, BLOCK)
            if number not in self._blocks:
                self._request(number, -(-end // BLOCK))
            self._blocks.move_to_end(number)
            parts.append(self._blocks[number][offset : offset + end - self._position])
            self._position += len(parts[-1])
        return b"".join(parts)

    def readinto(self, buffer: "WriteableBuffer") -> int:
        view = memoryview(buffer).cast("B")
        data = self.read(len(view))
        view[: len(data)] = data
        return len(data)

    def close(self) -> None:
        if not self.closed:
            self._report(self._reach)
        self._blocks.clear()
        self._remote.close()
        super().close()

    def _request(self, first: int, stop: int) -> None:
        start = self._run.start if first == self._run.stop else first
        count = min(max(stop - first, first - start), _MOST_IN_REQUEST)
        held = (number for number in range(first, first + count) if number in self._blocks)
        numbers = range(first, next(held, first + count))
        piece = self._remote.read(first * BLOCK, numbers.stop * BLOCK)
        piece.check_follows(self._entry)
        self._keep(numbers, piece)
        self._run = range(start, numbers.stop)

    def _keep(self, numbers: range, piece: Piece) -> None:
        start = numbers.start * BLOCK
        if len(piece.data) != (wanted := min(numbers.stop * BLOCK, self._size) - start):
            raise TransientError(f"a reply had {len(piece.data):,} bytes in place of {wanted:,}")
        for offset in range(0, wanted, BLOCK):
            self._blocks[(start + offset) // BLOCK] = piece.data[offset : offset + BLOCK]
        while len(self._blocks) > _MOST_KEPT:
            self._blocks.popitem(last=False)

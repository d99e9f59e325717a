"""A seekable file that requests only the parts that are read."""

from collections import OrderedDict
from collections.abc import Callable

from scanner_core import SeekableFile, TransientError
from scanner_object_store.stores import Piece, Remote, version

BLOCK = 1 << 16
HEAD = 4 * BLOCK
"""The first request's length: most headers, and all of a small file."""
_LONGEST_TAIL = 16 * BLOCK
_MOST_IN_REQUEST = 128
_MOST_KEPT = 512


class RangedFile(SeekableFile):
    """Reads in blocks, and further ahead for as long as the reader goes straight on."""

    def __init__(
        self, remote: Remote, head: Piece, tail: Piece | None, report: Callable[[int], None]
    ) -> None:
        """On closing, `report` is called with how much of the file's end was wanted."""
        super().__init__(head.entry.size or 0)
        self._report, self._reach = report, 0
        self._remote, self._entry = remote, head.entry
        self._blocks: OrderedDict[int, bytes] = OrderedDict()
        self._run = range(HEAD // BLOCK)
        """The blocks that were last requested, with those that led straight to them."""
        self._keep(self._run, head)
        if tail and version(tail.entry) == version(head.entry):
            first = (self.size - len(tail.data)) // BLOCK
            self._keep(range(first, -(-self.size // BLOCK)), tail)

    def read_at(self, offset: int, count: int) -> bytes:
        parts, end = [], offset + count
        if offset >= max(HEAD, self.size - _LONGEST_TAIL):
            self._reach = max(self._reach, self.size - offset)
        while offset < end:
            number, start = divmod(offset, BLOCK)
            if number not in self._blocks:
                self._request(number, -(-end // BLOCK))
            self._blocks.move_to_end(number)
            parts.append(self._blocks[number][start : start + end - offset])
            offset += len(parts[-1])
        return b"".join(parts)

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
        if len(piece.data) != (wanted := min(numbers.stop * BLOCK, self.size) - start):
            raise TransientError(f"a reply had {len(piece.data):,} bytes in place of {wanted:,}")
        for offset in range(0, wanted, BLOCK):
            self._blocks[(start + offset) // BLOCK] = piece.data[offset : offset + BLOCK]
        while len(self._blocks) > _MOST_KEPT:
            self._blocks.popitem(last=False)

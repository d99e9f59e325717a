"""Keeps many calls in flight on a file system where each waits for a server.

Nothing here starts until several calls in a row have been slow, so a local disk pays nothing.
"""

import io
import os
import time
from collections import deque
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Generic, TypeVar

from scanner_core import SeekableFile

T = TypeVar("T")

_SLOW_SECONDS = 100e-6
"""A local call takes a few microseconds, and one over a network some hundreds."""
_SLOW_IN_A_ROW = 3
"""One slow call may only mean that the process had to wait for a core."""
BLOCK = 128 * 1024
_MOST_HINTED_BLOCKS = 16
_MOST_KEPT_BLOCKS = 64


class Latency:
    """Notices that calls are slow."""

    def __init__(self) -> None:
        self._slow_calls = 0

    @property
    def is_high(self) -> bool:
        return self._slow_calls >= _SLOW_IN_A_ROW

    @property
    def was_slow(self) -> bool:
        """Whether the last call was."""
        return self._slow_calls > 0

    def timed(self, call: Callable[..., T], *arguments: Any) -> T:
        start = time.perf_counter()
        try:
            return call(*arguments)
        finally:
            if not self.is_high:
                is_slow = time.perf_counter() - start > _SLOW_SECONDS
                self._slow_calls = self._slow_calls + 1 if is_slow else 0


class Ahead(Generic[T]):
    """Calls a function in threads for the keys that will be asked for next, a window at a time."""

    def __init__(
        self, call: Callable[[str], T], window: int, discard: Callable[[T], object] | None = None
    ) -> None:
        self._call, self._window, self._discard = call, window, discard
        self._expected: deque[str] = deque()
        self._wanted: set[str] = set()
        self._started: dict[str, Future[T]] = {}

    def expect(self, keys: Iterable[str]) -> None:
        """Replace the keys that will be asked for, in order."""
        while self._started:
            self._drop_oldest()
        self._expected = deque(dict.fromkeys(keys))
        self._wanted = set(self._expected)

    def take(self, key: str, pool: ThreadPoolExecutor) -> Future[T] | None:
        """Return the call for an expected key. The keys before it were skipped, and are dropped."""
        if key not in self._wanted:
            return None
        while self._started and next(iter(self._started)) != key:
            self._drop_oldest()
        while not self._started and self._expected[0] != key:
            self._wanted.remove(self._expected.popleft())
        while self._expected and len(self._started) < self._window:
            upcoming = self._expected.popleft()
            self._started[upcoming] = pool.submit(self._call, upcoming)
        self._wanted.remove(key)
        return self._started.pop(key)

    def _drop_oldest(self) -> None:
        key = next(iter(self._started))
        self._wanted.discard(key)
        future, discard = self._started.pop(key), self._discard
        if discard and not future.cancel():
            future.add_done_callback(lambda done: done.exception() or discard(done.result()))


class BlockFile(SeekableFile):
    """A file that is read in large blocks, since libraries read headers in many small pieces."""

    def __init__(self, file: io.FileIO, size: int, on_close: Callable[[list[int]], None]) -> None:
        super().__init__(size)
        self._file, self._on_close = file, on_close
        self._blocks: dict[int, bytes] = {}
        self._used: dict[int, None] = {}

    def load(self, blocks: Iterable[int]) -> None:
        """Read some blocks now. A negative number counts from the end of the file."""
        count = -(-self.size // BLOCK)
        wanted = sorted({number % count for number in blocks if -count <= number < count})
        while wanted:
            run = next((n for n, each in enumerate(wanted) if each != wanted[0] + n), len(wanted))
            data = self._fetch(wanted[0] * BLOCK, run * BLOCK)
            for n in range(run):
                self._blocks[wanted[n]] = data[n * BLOCK : (n + 1) * BLOCK]
            del wanted[:run]

    def read_at(self, offset: int, count: int) -> bytes:
        number, start = divmod(offset, BLOCK)
        if len(self._used) < _MOST_HINTED_BLOCKS:
            self._used[number] = None
        if number not in self._blocks:
            if count >= BLOCK:
                return self._fetch(offset, count)
            if len(self._blocks) > _MOST_KEPT_BLOCKS:
                self._blocks.clear()
            self.load([number])
        return self._blocks[number][start : start + count]

    def close(self) -> None:
        if not self.closed:
            self._file.close()
            last = (self.size - 1) // BLOCK
            if self._used:
                self._on_close([-1 if number == last > 0 else number for number in self._used])
        super().close()

    def _fetch(self, offset: int, count: int) -> bytes:
        count = min(count, self.size - offset)
        data = os.pread(self._file.fileno(), count, offset)
        # A network file system may return less than was asked for.
        while len(data) < count and (
            more := os.pread(self._file.fileno(), count - len(data), offset + len(data))
        ):
            data += more
        return data

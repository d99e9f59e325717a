"""Opens files and looks them up, with many calls in flight where the file system is slow."""

import errno
import io
import os
import stat
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, partial
from itertools import islice
from typing import BinaryIO

from scanner_builtins.inputs.read_ahead import Ahead, BlockFile, Latency
from scanner_core import Entry, ScannerError

_MOST_NAMES = 10_000


class LocalFiles:
    """One worker's access to files by URI."""

    def __init__(
        self, threads: int, local_path: Callable[[str], str], stat: Callable[[str], Entry]
    ) -> None:
        self._threads, self._local_path, self._stat = threads, local_path, stat
        self._opening, self._looking = Latency(), Latency()
        self._files = Ahead(self._open_ahead, 2 * threads, _close)
        self._stats = Ahead(stat, 4 * threads)
        self._bare_names: set[str] = set()
        self._blocks: dict[str, list[int]] = {}
        """By suffix, the blocks that were read from the last file. The next is probably alike."""
        self._names: dict[str, set[str] | None] = {}
        self._misses: dict[str, int] = {}

    def expect_opens(self, files: Iterable[tuple[str, Entry]]) -> None:
        entries = dict(files)
        self._bare_names = {uri for uri, entry in entries.items() if entry.size is None}
        self._files.expect(uri for uri, entry in entries.items() if not entry.is_store)

    def expect_stats(self, uris: Iterable[str]) -> None:
        """It also starts a batch, after which a folder is listed anew."""
        self._stats.expect(uris)
        self._names.clear()
        self._misses.clear()

    def open(self, uri: str) -> BinaryIO:
        if not self._opening.is_high:
            file, size = self._opening.timed(open_regular, self._local_path(uri))
            # A header's many small reads would make each of the first files cost 50 calls.
            is_slow = self._opening.was_slow
            return io.BufferedReader(self._in_blocks(uri, file, size) if is_slow else file)
        ahead = self._files.take(uri, self._pool)
        return io.BufferedReader((ahead and ahead.result()) or self._open_blocks(uri))

    def stat(self, uri: str) -> Entry:
        if not self._looking.is_high:
            return self._looking.timed(self._stat, uri)
        if ahead := self._stats.take(uri, self._pool):
            return ahead.result()
        folder, name = os.path.split(path := self._local_path(uri))
        if (names := self._names.get(folder)) is not None and name.lower() not in names:
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), path)
        try:
            return self._stat(uri)
        except FileNotFoundError:
            # Readers look for several sidecars of each file, and one listing answers for all.
            self._misses[folder] = self._misses.get(folder, 0) + 1
            if self._misses[folder] == 2:
                self._names[folder] = _names_in(folder)
            raise

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(max(self._threads - 1, 1))

    def _open_ahead(self, uri: str) -> BlockFile | None:
        # Only a listed name may be on tape without the caller knowing. Opening it would recall it.
        if uri in self._bare_names and self._stat(uri).is_offline:
            return None
        return self._open_blocks(uri)

    def _open_blocks(self, uri: str) -> BlockFile:
        return self._in_blocks(uri, *open_regular(self._local_path(uri)))

    def _in_blocks(self, uri: str, raw: io.FileIO, size: int) -> BlockFile:
        suffix = os.path.splitext(uri)[1]
        file = BlockFile(raw, size, partial(self._blocks.__setitem__, suffix))
        try:
            file.load(self._blocks.get(suffix, [0]))
        except BaseException:
            file.close()
            raise
        return file


def open_regular(path: str) -> tuple[io.FileIO, int]:
    """Return an open file and its size."""
    # Opening a pipe would wait for ever for a writer.
    file = io.FileIO(path, opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))
    if not stat.S_ISREG((found := os.fstat(file.fileno())).st_mode):
        file.close()
        raise ScannerError(f"{path} is not a regular file")
    return file, found.st_size


def _close(file: BlockFile | None) -> None:
    if file:
        file.close()


def _names_in(folder: str) -> set[str] | None:
    """Return a folder's names in lower case, or None if it has too many or cannot be listed."""
    try:
        with os.scandir(folder) as children:
            names = [child.name.lower() for child in islice(children, _MOST_NAMES)]
    except OSError:
        return None
    return set(names) if len(names) < _MOST_NAMES else None

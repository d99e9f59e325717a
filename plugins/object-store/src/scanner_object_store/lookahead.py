"""Requests the ends of the next objects while a worker reads this one."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing

from scanner_object_store.ranges import BLOCK, HEAD
from scanner_object_store.stores import CONCURRENCY, Piece, Remote


class Lookahead:
    """Nothing is requested until one of the expected URIs is wanted: steps may open none."""

    def __init__(self, locate: Callable[[str], Remote], threads: ThreadPoolExecutor) -> None:
        self._locate, self._threads = locate, threads
        self._uris: Sequence[str] = ()
        self._places: dict[str, int] = {}
        self._heads: dict[str, Future[Piece]] = {}
        self._tails: dict[str, Future[Piece | None]] = {}
        self._current, self._window = "", CONCURRENCY
        self.reaches = deque([0], maxlen=4)
        """How much of their ends the last files' readers wanted. Neighbours tend to be alike."""

    def expect(self, uris: Sequence[str]) -> None:
        self._keep_only(())
        self._current = ""
        self._uris, self._places = uris, {uri: place for place, uri in enumerate(uris)}

    def head(self, uri: str) -> Piece | None:
        """Return the first bytes of a URI that is expected."""
        if (place := self._places.get(uri)) is None:
            return None
        if uri != self._current:
            self._current = uri
            self._adjust(uri)
            self._keep_only(self._uris[place : place + self._window])
        return self._heads[uri].result()

    def tail(self, uri: str) -> Piece | None:
        """Return its last blocks, if they came. If not, a reader that wants them asks again."""
        tail = self._tails.get(uri)
        return tail.result() if tail and not tail.exception() else None

    def _adjust(self, uri: str) -> None:
        """Stay only as far ahead as the reader needs, since a slow batch is handed on half done."""
        if (last := self._tails.get(uri) or self._heads.get(uri)) and not last.done():
            self._window = min(2 * self._window, CONCURRENCY)
        elif last and all(head.done() for head in self._heads.values()):
            self._window = max(self._window - 1, 2)

    def _keep_only(self, uris: Sequence[str]) -> None:
        for uri in self._heads.keys() - set(uris):
            self._heads.pop(uri).cancel()
            if tail := self._tails.pop(uri, None):
                tail.cancel()
            # A batch's second pass, that of the indexers, must not start it all again.
            self._places.pop(uri, None)
        reach = max(self.reaches)
        for uri in uris:
            if uri not in self._heads:
                self._heads[uri] = self._threads.submit(self._read, uri, 0, HEAD)
            if reach and uri not in self._tails:
                self._tails[uri] = self._threads.submit(self._tail, uri, self._heads[uri], reach)

    def _tail(self, uri: str, head: Future[Piece], reach: int) -> Piece | None:
        size = head.result().entry.size or 0
        start = max((size - reach) // BLOCK * BLOCK, HEAD)
        return self._read(uri, start, size) if start < size else None

    def _read(self, uri: str, start: int, end: int) -> Piece:
        with closing(self._locate(uri)) as remote:
            return remote.read(start, end)

"""Requests the first bytes of the next objects while a worker reads this one."""

from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

from scanner_object_store.ranges import HEAD
from scanner_object_store.stores import CONCURRENCY, Piece, Remote


class Lookahead:
    """Nothing is requested until one of the expected URIs is wanted: steps may open none."""

    def __init__(self, locate: Callable[[str], Remote], threads: ThreadPoolExecutor) -> None:
        self._locate, self._threads = locate, threads
        self._uris: Sequence[str] = ()
        self._places: dict[str, int] = {}
        self._heads: dict[str, Future[Piece]] = {}
        self._current, self._window = "", CONCURRENCY

    def expect(self, uris: Sequence[str]) -> None:
        self._keep_only(())
        self._current = ""
        self._uris, self._places = uris, {uri: place for place, uri in enumerate(uris)}

    def head(self, uri: str) -> Piece | None:
        """Give the first bytes of a URI that is expected."""
        if (place := self._places.get(uri)) is None:
            return None
        if uri != self._current:
            self._current = uri
            self._adjust(uri)
            self._keep_only(self._uris[place : place + self._window])
        return self._heads[uri].result()

    def _adjust(self, uri: str) -> None:
        """Stay only as far ahead as the reader needs, since a slow batch is handed on half done."""
        if uri in self._heads and not self._heads[uri].done():
            self._window = min(2 * self._window, CONCURRENCY)
        elif self._heads and all(head.done() for head in self._heads.values()):
            self._window = max(self._window - 1, 2)

    def _keep_only(self, uris: Sequence[str]) -> None:
        earlier, self._heads = self._heads, {}
        for uri in uris:
            begun = earlier.pop(uri, None)
            self._heads[uri] = begun or self._threads.submit(self._request, uri)
        for uri, future in earlier.items():
            future.cancel()
            # A batch's second pass, that of the indexers, must not start it all again.
            self._places.pop(uri, None)

    def _request(self, uri: str) -> Piece:
        remote = self._locate(uri)
        try:
            return remote.read(0, HEAD)
        finally:
            remote.close()

"""Files at http:// and https:// addresses."""

import errno
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack
from functools import cache
from http import HTTPStatus
from http.client import responses
from typing import IO
from urllib.parse import urlsplit

import requests
from requests.adapters import HTTPAdapter
from urllib3 import Retry
from urllib3.exceptions import ProtocolError, ReadTimeoutError

from scanner_core import Entry, ScannerError, TransientError, without_credentials
from scanner_object_store.stores import ATTEMPTS, CONCURRENCY, Piece, entry_from_headers, requesting

_TIMEOUTS = (10, 60)
_CHUNK = 1 << 16


@cache
def _session() -> requests.Session:
    retry = Retry(
        ATTEMPTS,
        backoff_factor=0.2,
        status_forcelist=(429, 500, 502, 503, 504),
        raise_on_status=False,
        respect_retry_after_header=False,  # It may ask for hours.
    )
    session = requests.Session()
    # A range of a compressed reply is no range of the file.
    session.headers["Accept-Encoding"] = "identity"
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(pool_maxsize=CONCURRENCY + 1, max_retries=retry))
    return session


class WebFile:
    """Asks for ranges. From a server that has none, it takes one reply only as far as needed."""

    def __init__(self, url: str) -> None:
        self._url, self._name = url, without_credentials(url)
        if urlsplit(url).netloc.rpartition("@")[2] != urlsplit(self._name).netloc:
            raise ScannerError("in a password, write / as %2F, ? as %3F and # as %23")
        self._held = ExitStack()
        self._download: _Download | None = None

    def stat(self) -> Entry:
        # A signed address allows GET alone.
        return self.read(0, 1).entry

    def read(self, start: int, end: int) -> Piece:
        with requesting(self._name):
            first = piece = self._request(start, end)
            parts, end = [first.data], min(end, first.entry.size or 0)
            # A server may send less than was asked for (RFC 9110, 15.3.7).
            while piece.data and (start := start + len(piece.data)) < end:
                piece = self._request(start, end)
                piece.check_follows(first.entry)
                parts.append(piece.data)
        return Piece(b"".join(parts), first.entry)

    def close(self) -> None:
        self._held.close()

    def _request(self, start: int, end: int, attempts: int = ATTEMPTS) -> Piece:
        if self._download is None:
            with ExitStack() as stack:
                headers = {"Range": f"bytes={start}-{end - 1}"}
                reply = _session().get(self._url, headers=headers, stream=True, timeout=_TIMEOUTS)
                try:
                    if piece := self._piece(stack.enter_context(reply), start):
                        return piece
                except (ProtocolError, ReadTimeoutError):
                    # urllib3 tries again only until a reply's headers have come.
                    if attempts == 1:
                        raise
                    return self._request(start, end, attempts - 1)
                spool = stack.enter_context(tempfile.TemporaryFile())
                self._download = _Download(self._name, reply, spool)
                self._held = stack.pop_all()
        return self._download.read(start, end)

    def _piece(self, reply: requests.Response, start: int) -> Piece | None:
        """Return the range that was asked for, or None if the reply is the whole file."""
        status = reply.status_code
        if status == HTTPStatus.OK:
            return None
        if status == HTTPStatus.PARTIAL_CONTENT:
            if not reply.headers.get("content-range", "").startswith(f"bytes {start}-"):
                raise TransientError(f"{self._name} sent another range than the one asked for")
            if reply.headers["content-range"].endswith("/*"):
                raise ScannerError(f"{self._name} sends ranges, but not the size of the whole")
            data = reply.raw.read(decode_content=False)
            return Piece(data, entry_from_headers(self._name, reply.headers))
        if status == HTTPStatus.REQUESTED_RANGE_NOT_SATISFIABLE and not start:
            return Piece(b"", entry_from_headers(self._name, reply.headers, 0))
        phrase = responses.get(status, "")  # The server's own words may echo a credential.
        if status in (HTTPStatus.NOT_FOUND, HTTPStatus.GONE):
            raise FileNotFoundError(errno.ENOENT, phrase)
        raise TransientError(f"{self._name} answered {status} {phrase}")


class _Download:
    def __init__(self, name: str, reply: requests.Response, spool: IO[bytes]) -> None:
        self._spool = spool
        self._chunks: Iterator[bytes] = reply.raw.stream(_CHUNK, decode_content=False)
        size = None if "content-length" in reply.headers else sum(map(spool.write, self._chunks))
        self._entry = entry_from_headers(name, reply.headers, size)

    def read(self, start: int, end: int) -> Piece:
        spooled = self._spool.seek(0, 2)
        while spooled < end and (chunk := next(self._chunks, None)) is not None:
            spooled += self._spool.write(chunk)
        self._spool.seek(start)
        return Piece(self._spool.read(end - start), self._entry)

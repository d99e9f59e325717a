"""For inputs that list names only: another input opens what they name."""

import tempfile
from abc import ABC
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from functools import cache
from typing import BinaryIO

from scanner_core import (
    ConfigError,
    Entry,
    Input,
    Unlisted,
    hookimpl,
    opener,
    uri_to_path,
    without_credentials,
)

_opener_at = cache(opener)
_CLASH = (
    "the listing has several URLs that differ only in a credential, such as a password or the "
    "value of `key` or `token`. Credentials are never stored, so these cannot be told apart. "
    "List only one of them"
)


def hiding_credentials(entries: Iterable[Entry]) -> Iterator[Entry | Unlisted]:
    """Remove the credentials from entries' URLs, and report URLs that then become the same.

    Entries with credentials are held back until the end. The other URLs wait in a temporary file.
    """
    signed: dict[str, dict[str, Entry]] = {}
    with ExitStack() as stack:
        plain = None
        for entry in entries:
            url = entry.name
            if "://" not in url:
                yield entry
            elif (bare := without_credentials(url)) != url:
                entry.name = bare
                signed.setdefault(bare, {})[url] = entry
            else:
                plain = plain or stack.enter_context(tempfile.TemporaryFile())
                plain.write(_line(url))
                yield entry
        listed = set()
        if plain and signed:
            plain.seek(0)
            listed = set(map(_line, signed)).intersection(plain)
    for bare, by_url in signed.items():
        if _line(bare) in listed:  # It has been yielded already, and is an asset by itself.
            yield Unlisted(bare, _CLASH)
        elif len(by_url) > 1:
            yield Entry(bare, error=_CLASH)
        else:
            yield from by_url.values()


def _line(url: str) -> bytes:
    return f"{url!a}\n".encode()


class NamesInput(Input, ABC):
    """Opens each URI through the installed input that claims its scheme and host."""

    _expected: Sequence[tuple[str, Entry]] = ()

    def with_credentials(self, uri: str) -> str:
        """Return the URI as it must be requested, where its record leaves credentials out."""
        return uri

    @hookimpl
    def open(self, uri: str, entry: Entry | None) -> BinaryIO:
        input, address = self._route(uri)
        return input.open(address, entry)

    @hookimpl
    def stat(self, uri: str) -> Entry:
        input, address = self._route(uri)
        return input.stat(address)

    @hookimpl
    def local_path(self, uri: str) -> str | None:
        return None if "://" in uri else uri_to_path(uri)

    @hookimpl
    def members(self, uri: str) -> Sequence[str]:
        input, address = self._route(uri)
        return input.members(address)

    @hookimpl
    def prefetch(self, assets: Sequence[tuple[str, Entry]]) -> None:
        # It is passed on when a URL is first wanted, as most runs on a listing open nothing.
        self._expected = assets

    def _route(self, uri: str) -> tuple[Input, str]:
        if "://" not in uri:
            return _opener_at("/"), uri
        if self._expected:
            self._pass_on_expected()
        address = self.with_credentials(uri)
        return _opener_at(_origin(address)), address

    def _pass_on_expected(self) -> None:
        by_origin: dict[str, list[tuple[str, Entry]]] = {}
        for uri, entry in self._expected:
            if "://" in uri:
                address = self.with_credentials(uri)
                by_origin.setdefault(_origin(address), []).append((address, entry))
        self._expected = ()
        for origin, assets in by_origin.items():
            # What no input can open is a failure of those assets, when a step opens them.
            with suppress(ConfigError):
                _opener_at(origin).prefetch(assets)


def _origin(url: str) -> str:
    return "/".join(without_credentials(url).split("/")[:3])

"""For inputs that give names only: another input opens what they name."""

from abc import ABC
from collections.abc import Sequence
from functools import cache
from typing import BinaryIO

from scanner_core import Entry, Input, hookimpl, opener, uri_to_path

_opener_at = cache(opener)


class NamesInput(Input, ABC):
    """Opens each URI through the installed input that claims its scheme and host."""

    def with_credentials(self, uri: str) -> str:
        """Give the URI as it must be requested, where its record leaves credentials out."""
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

    def _route(self, uri: str) -> tuple[Input, str]:
        if "://" not in uri:
            return _opener_at("/"), uri
        address = self.with_credentials(uri)
        return _opener_at("/".join(address.split("/")[:3])), address

"""Indexers give facts that depend on the bytes alone."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import attrs

from scanner_core.hooks.extraction import Facets
from scanner_core.hooks.plugin import Plugin, hookspec
from scanner_core.options import Size, option


@attrs.frozen
class Content:
    """Some bytes, known by their SHA-1."""

    sha1: str
    size: int
    data: bytes
    variant: str
    """What `Indexer.variant` kept of the file's name."""
    facts: Facets
    """The results of the indexers that this one needs."""


@attrs.define(slots=False)
class Indexer(Plugin, ABC):
    """From a batch of contents, gives facts. Runs once for each distinct content."""

    max_size: Size = option("A larger content is recorded as skipped.", 10_000_000)

    needs: ClassVar[tuple[str, ...]] = ()
    """The names of the indexers whose facts this one uses. They run first."""

    reads_head: ClassVar[bool] = False
    """A larger content is not skipped: `data` is its first `max_size` bytes."""

    @hookspec
    @abstractmethod
    def index(self, contents: Sequence[Content]) -> Sequence[Facets | Exception]:
        """Give the facts of each content, in order, or the exception that fails it alone."""

    @hookspec
    def variant(self, name: str) -> str | None:
        """Give the part of a file's name that the result depends on, or None to pass it by."""
        return ""

    @hookspec
    def wants(self, facts: Facets) -> bool:
        """Tell from the facts of the needed indexers whether to index a content."""
        return True

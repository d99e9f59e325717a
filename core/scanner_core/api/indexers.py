"""Indexers return facts that depend on the bytes alone."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

import attrs

from scanner_core.api.asset import Facets
from scanner_core.api.findings import Finding
from scanner_core.api.options import Size, option
from scanner_core.api.plugin import Plugin, hookspec


@attrs.frozen
class Content:
    """Some bytes, identified by their SHA-1."""

    sha1: str
    size: int
    data: bytes
    variant: str
    """What `Indexer.variant` returned for the file's name."""
    facts: Facets
    """The results of the indexers that this one needs."""
    attachments: dict[str, bytes] = attrs.Factory(dict)
    """Large results by name, such as `text`. Those of the needed indexers are here; add more.

    An attachment is stored once for each content, and is never part of a record.
    """
    findings: list[Finding] = attrs.Factory(list)
    """Those reported so far."""

    def report(self, check: str, message: str) -> None:
        """Report a finding on every asset that has this content."""
        self.findings.append(Finding(check, message))


@attrs.define(slots=False)
class Indexer(Plugin, ABC):
    """Takes a batch of contents and returns their facts. Runs once for each distinct content."""

    max_size: Size = option("A larger content is recorded as skipped.", 10_000_000)

    needs: ClassVar[tuple[str, ...]] = ()
    """The names of the indexers whose facts this one uses. They run first."""

    reads_head: ClassVar[bool] = False
    """A larger content is not skipped: `data` is its first `max_size` bytes."""

    @hookspec
    @abstractmethod
    def index(self, contents: Sequence[Content]) -> Sequence[Facets | Exception]:
        """Return the facts of each content, in order, or the exception that fails it alone."""

    @hookspec
    def variant(self, name: str) -> str | None:
        """Return the part of a file's name that the result depends on, or None to skip the file."""
        return ""

    @hookspec
    def wants(self, facts: Facets) -> bool:
        """Return whether to index a content, given the facts of the needed indexers."""
        return True

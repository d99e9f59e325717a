"""What a run did."""

from collections.abc import Mapping
from typing import Any

import msgspec


class FacetChange(msgspec.Struct):
    """How a dry run would change one facet."""

    added: int = 0
    changed: int = 0
    removed: int = 0
    examples: list[dict[str, Any]] = []


class Summary(msgspec.Struct):
    started: str = ""
    seconds: float = 0.0
    seen: int = 0
    added: int = 0
    changed: int = 0
    unchanged: int = 0
    removed: int = 0
    failed: int = 0
    opened: int = 0
    """Assets whose bytes were read."""
    indexed: int = 0
    """Contents that an indexer ran on."""
    items: int = 0
    collections: int = 0
    held_back: int = 0
    """Removals that wait for `allow_deletions`."""
    unsorted: int = 0
    """Assets that no description covers."""
    lacking: dict[str, int] = {}
    """Assets that are an item of their own, by the first aggregation facet that they lack."""
    unread: dict[str, int] = {}
    """Files that a plugin could have read, by its name, were it installed."""
    raw_gone: int = 0
    unserved: dict[str, int] = {}
    """Assets whose bytes a rerun lacked, by step."""
    would_change: dict[str, FacetChange] = {}
    sent: dict[str, int] = {}
    """Changes that each destination confirmed batch by batch."""
    problems: list[str] = []
    """What failed or was held back, other than single assets."""
    notes: list[str] = []

    @property
    def ok(self) -> bool:
        return not (self.failed or self.problems)

    def add(self, counts: Mapping[str, int]) -> None:
        for name, count in counts.items():
            setattr(self, name, getattr(self, name) + count)
        self.seen = self.added + self.changed + self.unchanged

    def as_dict(self) -> dict[str, Any]:
        found: dict[str, Any] = msgspec.to_builtins(self)
        return found

"""Packs what an input lists, through the source's filters, with a digest of each folder."""

import hashlib
from collections.abc import Callable, Iterable

from scanner_core.api.inputs import Entry, Folder, Listed, Part, Unlisted
from scanner_core.api.uris import split_uri
from scanner_core.engine.runner.tasks import Listing, ListTask, Page, encode
from scanner_core.engine.workflow.position import Position
from scanner_core.engine.workflow.source import Source

ENOUGH = 2000
"""The entries and folders that make one result."""


def list_parts(source: Source, task: ListTask, position: Position) -> Listing:
    def made_progress() -> None:
        position.moves += 1

    builder = ListingBuilder(source, task.source_number, made_progress)
    parts, effort = task.parts, 0
    while parts and effort + builder.found < ENOUGH:
        for listed in source.list(parts.pop()):
            position.moves += 1
            if type(listed) is Part and task.descend:
                parts.append(listed)
            else:
                builder.add(listed)
        effort += 1
    listing = builder.take()
    listing.parts += filter(None, parts)
    return listing


class ListingBuilder:
    def __init__(
        self, source: Source, number: int, on_progress: Callable[[], None] | None = None
    ) -> None:
        self._source, self._number, self._on_progress = source, number, on_progress
        self._listing, self.found = Listing(), 0

    def add(self, listed: Listed) -> None:
        listing = self._listing
        if type(listed) is Entry:
            self.found += 1
            folder, listed.name = split_uri(listed.name)
            listing.entries.setdefault(folder, []).append(listed)
        elif type(listed) is Folder:
            self.found += len(listed.entries)
            if listed.is_mount:
                listing.mounts.append(listed.uri)
            if entries := self._filtered(listed.uri, listed.entries):
                packed = encode(entries)
                rules = self._source.choice(listed.uri).key + self._number
                digest = hashlib.sha256(packed + rules.to_bytes(8)).digest()[:16]
                listing.pages.append(Page(listed.uri, digest, len(entries), packed))
        elif type(listed) is Part:
            listing.parts.append(listed)
        elif type(listed) is Unlisted:
            listing.unlisted.append(listed)

    def take(self) -> Listing:
        """Return what was added since the last call."""
        listing = self._listing
        filtered = (
            (folder, self._filtered(folder, each)) for folder, each in listing.entries.items()
        )
        listing.entries = {folder: entries for folder, entries in filtered if entries}
        listing.found, self._listing, self.found = self.found, Listing(), 0
        return listing

    def _filtered(self, folder: str, entries: list[Entry]) -> list[Entry]:
        source, listing = self._source, self._listing
        listing.has_plain_name = listing.has_plain_name or self._has_plain_name(folder, entries)
        if not source.filters:
            return entries
        results = source.filter(((folder, entry) for entry in entries), self._on_progress)
        listing.undecided += [(folder, entry, why) for _, entry, why in results if why]
        return [entry for _, entry, why in results if not why]

    def _has_plain_name(self, folder: str, entries: Iterable[Entry]) -> bool:
        start = len(self._source.root_of(folder))
        return any("/." not in (folder + entry.name)[start:] for entry in entries)

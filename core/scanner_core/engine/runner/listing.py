"""Packs what an input lists, through the source's filters, with a digest of each folder."""

import hashlib
import time
from collections.abc import Callable, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from functools import cached_property
from queue import SimpleQueue

from scanner_core.api.inputs import Entry, Folder, Listed, Part, Unlisted
from scanner_core.api.uris import split_uri
from scanner_core.engine.runner.archive_listing import list_archive
from scanner_core.engine.runner.tasks import Listing, ListTask, Page, encode
from scanner_core.engine.workflow.position import Position
from scanner_core.engine.workflow.source import Source

ENOUGH = 2000
"""The entries and folders that make one result."""
_SLOW_SECONDS = 100e-6
"""For each entry. A local disk takes a few microseconds, and a server some hundreds."""
_SLOW_IN_A_ROW = 3
_SECONDS_TO_PROBE = 0.5
"""Storage may turn fast again, as a cache fills, so now and then one part is timed alone."""


class PartLister:
    """A worker's side of listing one source. It uses threads while parts prove slow."""

    def __init__(self, source: Source, position: Position) -> None:
        self._source, self._position = source, position
        self._slow_parts = 0
        self._probe_at = 0.0
        if source.archives:
            source.archives.spool.on_progress = self._made_progress

    def run(self, task: ListTask) -> Listing:
        if task.are_archives and (storage := self._source.archives):
            return Listing(expanded=[list_archive(storage, part) for part in task.parts if part])
        builder = ListingBuilder(self._source, task.source_number, self._made_progress)
        parts, effort = task.parts, 0
        finished: SimpleQueue[Future[list[Listed]]] = SimpleQueue()
        running = 0
        if self._slow_parts >= _SLOW_IN_A_ROW and time.monotonic() > self._probe_at:
            self._slow_parts -= 1
        while running or (parts and effort + builder.found < ENOUGH):
            if self._slow_parts >= _SLOW_IN_A_ROW:
                threads = self._source.listing_threads
                while parts and running < 2 * threads and effort + builder.found < ENOUGH:
                    self._pool.submit(self._list, parts.pop()).add_done_callback(finished.put)
                    running += 1
                found, running = finished.get().result(), running - 1
            else:
                found = self._list_timed(parts.pop())
            for listed in found:
                if type(listed) is Part and task.descend:
                    parts.append(listed)
                else:
                    builder.add(listed)
            effort += 1
        listing = builder.take()
        listing.parts += filter(None, parts)
        listing.is_slow = self._slow_parts >= _SLOW_IN_A_ROW
        return listing

    @cached_property
    def _pool(self) -> ThreadPoolExecutor:
        return ThreadPoolExecutor(self._source.listing_threads)

    def _list(self, part: Part | None) -> list[Listed]:
        found = []
        for listed in self._source.list(part):
            self._position.moves += 1
            found.append(listed)
        return found

    def _list_timed(self, part: Part | None) -> list[Listed]:
        start = time.perf_counter()
        found = self._list(part)
        seconds = time.perf_counter() - start
        is_slow = seconds > _SLOW_SECONDS and seconds > _SLOW_SECONDS * _calls_for(found)
        if is_slow and self._source.listing_threads > 1:
            self._slow_parts += 1
            self._probe_at = time.monotonic() + _SECONDS_TO_PROBE
        else:
            self._slow_parts = 0
        return found

    def _made_progress(self) -> None:
        self._position.moves += 1


def _calls_for(found: list[Listed]) -> float:
    """Estimate the calls behind a listing: one for each entry, and one for many bare names."""
    entries = (len(each.entries) if type(each) is Folder else type(each) is Entry for each in found)
    return 1 + sum(entries) + len(found) / 20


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
        if source.filters:
            results = source.filter(((folder, entry) for entry in entries), self._on_progress)
            listing.undecided += [(folder, entry, why) for _, entry, why in results if why]
            entries = [entry for _, entry, why in results if not why]
        if source.archives:
            listing.archives += source.archives.archives_among(folder, entries)
        return entries

    def _has_plain_name(self, folder: str, entries: Iterable[Entry]) -> bool:
        start = len(self._source.root_of(folder))
        return any("/." not in (folder + entry.name)[start:] for entry in entries)

"""Reads URIs such as /data/a.zip!/b/c.nc, on top of a source's own storage."""

import errno
import os
import posixpath
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from typing import BinaryIO, cast

import msgspec

from scanner_core.api.errors import ScannerError, TransientError
from scanner_core.api.ids import digest
from scanner_core.api.inputs import Entry, Storage
from scanner_core.api.uris import split_uri
from scanner_core.engine.workflow.archive_formats import ConfiguredFormat, format_for
from scanner_core.engine.workflow.members import INSIDE, enclosing
from scanner_core.engine.workflow.open_archive import OpenArchive
from scanner_core.engine.workflow.plan import Plan
from scanner_core.engine.workflow.planner import Planner
from scanner_core.engine.workflow.spool import Spool
from scanner_core.engine.workflow.step_cache import NO_FINGERPRINT, fingerprint, fit_time

_MOST_OPEN = 8


class ArchiveStorage(Storage):
    """Only a source that can expand archives has one. Other URIs go to the source's storage."""

    def __init__(
        self,
        outer: Storage,
        planner: Planner,
        formats: Sequence[ConfiguredFormat],
        read_offline: bool,
    ) -> None:
        self.outer, self._planner, self._formats = outer, planner, formats
        self.spool = Spool()
        self.read_offline = read_offline
        self._open: dict[str, OpenArchive] = {}
        self._entries: dict[str, Entry] = {}
        """Those of the outermost archives, which are looked at once in each task."""

    def __getstate__(self) -> dict[str, object]:
        return vars(self) | {"_open": {}, "_entries": {}}

    def begin_task(self) -> None:
        self._entries.clear()

    def formats_at(self, uri: str) -> Sequence[ConfiguredFormat]:
        """Return the formats for a file. Those of an archive hold for all that is inside it."""
        folder = split_uri(uri := self.outermost(uri) or uri)[0]
        choice = self._planner.choice(folder, "")
        return [*_formats_of(choice.named.get(uri, choice).plan), *self._formats]

    def outermost(self, uri: str) -> str | None:
        """Return the outermost archive around a member, or None for any other URI."""
        if INSIDE not in uri:
            return None
        return next((each for each in enclosing(uri) if self.format_of(each)), None)

    def format_of(self, uri: str) -> ConfiguredFormat | None:
        return format_for(uri, self.formats_at(uri))

    def archives_among(self, folder: str, entries: Sequence[Entry]) -> list[tuple[str, Entry]]:
        choice = self._planner.choice(folder, "")
        suffixes = tuple(s for each in self.formats_at(folder) for s in each.plugin.suffixes)
        return [
            (folder + entry.name, entry)
            for entry in entries
            if choice.named or entry.name.lower().endswith(suffixes)
            if not (entry.is_store or entry.error) and self.format_of(folder + entry.name)
        ]

    def outer_entry(self, uri: str) -> Entry:
        """Return the entry of an outermost archive as it is now."""
        if uri not in self._entries:
            entry = self._entries[uri] = fit_time(self.outer.stat(uri))
            if fingerprint(entry) == NO_FINGERPRINT:  # Nothing shows that it has not changed.
                entry.tag = os.urandom(16).hex()
        return self._entries[uri]

    def archive(self, uri: str) -> OpenArchive:
        """Open an archive, which may be inside others."""
        top = self.outermost(uri) or uri
        entry, own, rules = self.outer_entry(top), self.format_of(uri), self.format_of(top)
        if not (own and rules):
            raise FileNotFoundError(errno.ENOENT, "No such archive", uri)
        if uri.count(INSIDE, len(top)) >= rules.limits.max_depth:
            raise ScannerError(
                f"it is nested more than {rules.limits.max_depth} deep (`max_depth`)"
            )
        if entry.is_offline and not self.read_offline:
            raise TransientError(f"{top} is on tape; set `read_offline` to recall it")
        key = digest(uri, fingerprint(entry))
        found = self._open.pop(uri, None)
        if found is None or found.key != key:
            around, _, path = uri.rpartition(INSIDE)
            open_file = (
                partial(self.outer.open, uri, entry)
                if uri == top
                else partial(self.archive(around).open, path)
            )
            check = partial(rules.limits.check, archive_size=entry.size)
            found = OpenArchive(key, own, open_file, check, self.spool)
        while len(self._open) >= _MOST_OPEN:
            del self._open[next(iter(self._open))]
        self._open[uri] = found  # The most recently used come last.
        return found

    def open(self, uri: str, entry: Entry | None) -> BinaryIO:
        if not self._is_member(uri):
            return self.outer.open(uri, entry)
        archive, path = self._find(uri)
        return cast("BinaryIO", archive.open(path))

    def stat(self, uri: str) -> Entry:
        if not (top := self._is_member(uri)):
            return self.outer.stat(uri)
        if self.outer_entry(top).is_offline and not self.read_offline:
            return Entry(uri, is_offline=True)
        archive, path = self._find(uri)
        if path in archive.entries:
            return msgspec.structs.replace(archive.entries[path], name=uri)
        if f"{path}/" not in archive.folders:
            raise FileNotFoundError(errno.ENOENT, "No such file in the archive", uri)
        from scanner_core.engine.workflow.zarr_stores import store_entry

        return store_entry(self, uri, self._files_below) or Entry(uri)

    def members(self, uri: str) -> Sequence[str]:
        if not self._is_member(folder := uri.rstrip("/") + "/"):
            return self.outer.members(uri)
        around, _, path = folder.rpartition(INSIDE)
        return sorted(self.archive(around).folders.get(path, ()))

    def local_path(self, uri: str) -> str | None:
        return None if self._is_member(uri) else self.outer.local_path(uri)

    def prefetch(self, assets: Sequence[tuple[str, Entry]]) -> None:
        self.outer.prefetch([each for each in assets if not self.outermost(each[0])])

    def prefetch_entries(self, uris: Sequence[str]) -> None:
        self.outer.prefetch_entries([uri for uri in uris if not self.outermost(uri)])

    def _is_member(self, uri: str) -> str | None:
        """Return a member's outermost archive. With no such file, `a.zip!` is a real folder."""
        if top := self.outermost(uri):
            try:
                self.outer_entry(top)
            except FileNotFoundError:
                return None
        return top

    def _find(self, uri: str) -> tuple[OpenArchive, str]:
        around, _, path = uri.rpartition(INSIDE)
        return self.archive(around), posixpath.normpath(path)

    def _files_below(self, uri: str) -> Iterator[tuple[str, Entry]]:
        archive, path = self._find(uri)
        for name in archive.folders.get(f"{path}/", ()):
            if entry := archive.entries.get(f"{path}/{name}"):
                yield f"{uri}/{name}", entry
            else:
                yield from self._files_below(f"{uri}/{name}")


@lru_cache(maxsize=256)
def _formats_of(plan: Plan) -> list[ConfiguredFormat]:
    return list({each.name: each for link in plan.chain for each in link.expand}.values())

"""A worker's side of `expand`: it lists an archive, with all the archives inside it."""

from typing import Literal

import msgspec

from scanner_core.api.ids import digest
from scanner_core.api.inputs import Entry, Part
from scanner_core.api.uris import parents_of
from scanner_core.engine.workflow.archive_formats import OverLimit
from scanner_core.engine.workflow.archive_storage import ArchiveStorage
from scanner_core.engine.workflow.failures import is_transient, reason_and_line
from scanner_core.engine.workflow.members import INSIDE, member_tag
from scanner_core.engine.workflow.step_cache import (
    NO_FINGERPRINT,
    Fingerprint,
    fingerprint,
    is_same,
)
from scanner_core.engine.workflow.zarr_stores import ZARR_MARKERS


class Contents(msgspec.Struct, array_like=True):
    """What one archive holds. Names are paths inside it, so this also holds after a move."""

    entries: list[Entry] = []
    nested: dict[str, "Contents"] = {}
    error: str = ""


class ArchiveResult(msgspec.Struct, array_like=True):
    uri: str
    outcome: Literal["listed", "unchanged", "offline", "unreadable"]
    fingerprint: Fingerprint = NO_FINGERPRINT
    contents: Contents = msgspec.field(default_factory=Contents)


def is_unchanged(known: Fingerprint, now: Fingerprint, trust_mtime: bool) -> bool:
    return now != NO_FINGERPRINT and is_same(known, now, trust_mtime)


def list_archive(storage: ArchiveStorage, part: Part) -> bytes:
    """Return an `ArchiveResult`. The part's token is the known fingerprint, and `trust_mtime`."""
    (known, trust_mtime), result = part.token, ArchiveResult(part.uri, "listed")
    try:
        entry = storage.outer_entry(part.uri)
        result.fingerprint = fingerprint(entry)
        if entry.is_offline and not storage.read_offline:
            result.outcome = "offline"
        elif is_unchanged(tuple(known), result.fingerprint, trust_mtime):
            result.outcome = "unchanged"
        else:
            result.contents = _Walk(storage, part.uri).contents(part.uri)
    except Exception as error:
        result.outcome = "unreadable" if is_transient(error) else "listed"
        result.fingerprint, result.contents.error = NO_FINGERPRINT, reason_and_line(error)
    return msgspec.msgpack.encode(result)


class _Walk:
    """The limits of the outermost archive hold for the sum of all that is in it."""

    def __init__(self, storage: ArchiveStorage, top: str) -> None:
        format = storage.format_of(top)
        assert format
        self._storage, self._limits = storage, format.limits
        self._top_size = storage.outer_entry(top).size
        self._count = self._size = 0

    def contents(self, uri: str) -> Contents:
        archive, folder = self._storage.archive(uri), uri + INSIDE
        self._count += len(archive.entries)
        self._size += sum(each.size or 0 for each in archive.entries.values())
        self._limits.check(self._count, self._size, self._top_size)
        marked = [path[:-1] for path, names in archive.folders.items() if ZARR_MARKERS & names]
        if "" in marked:
            return Contents()  # The archive is itself a Zarr store, which is one asset.
        stores: dict[str, Entry] = {}
        for path in sorted(marked):
            if stores.keys().isdisjoint(parents_of(path)):
                store = self._storage.stat(folder + path)
                if store.is_store:
                    stores[path] = msgspec.structs.replace(store, name=path)
        entries = [*stores.values()] + [
            each
            for each in archive.entries.values()
            if not stores or stores.keys().isdisjoint(parents_of(each.name))
        ]
        whole, found = digest(list(archive.entries.values()))[:16], Contents()
        for each in sorted(entries, key=lambda each: each.name):
            tag = member_tag(archive.key if each.tag is None else each.tag, whole)
            found.entries.append(msgspec.structs.replace(each, tag=tag))
        for inner, entry in self._storage.archives_among(folder, entries):
            try:
                found.nested[entry.name] = self.contents(inner)
            except Exception as error:
                if isinstance(error, OverLimit) or is_transient(error):
                    raise
                found.nested[entry.name] = Contents(error=reason_and_line(error))
        return found

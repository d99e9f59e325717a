"""Adds the members of a source's archives to its listing.

This happens once the archives have their own records, since only then is it known which of them
are hidden. The list of an archive's members is cached, and is compared with the catalog in every
run as a folder is. So new rules and filters reach the members without the archive being opened.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from typing import TYPE_CHECKING

import msgspec

from scanner_core.api.ids import digest
from scanner_core.api.inputs import Entry, Folder, Part
from scanner_core.api.rows import batched
from scanner_core.api.uris import split_uri
from scanner_core.engine.catalog import archives as table
from scanner_core.engine.catalog.archives import CachedListing
from scanner_core.engine.catalog.rows import AssetRow, Selection
from scanner_core.engine.runner.archive_listing import ArchiveResult, Contents, is_unchanged
from scanner_core.engine.runner.listing import ListingBuilder
from scanner_core.engine.runner.session import Session
from scanner_core.engine.runner.tasks import Listing, ListTask, encode
from scanner_core.engine.workflow.members import INSIDE, enclosing, is_member, members_root
from scanner_core.engine.workflow.step_cache import NO_FINGERPRINT, fingerprint

if TYPE_CHECKING:
    from scanner_core.engine.runner.comparison import Comparison

_ARCHIVES_IN_TASK = 16
_BYTES_IN_TASK = 8_000_000
_LISTINGS_IN_COMMIT = 200
_decode_contents = msgspec.msgpack.Decoder(Contents).decode
_decode_result = msgspec.msgpack.Decoder(ArchiveResult).decode


class Expansion:
    def __init__(self, session: Session, comparison: "Comparison") -> None:
        assert comparison.source.archives
        self._session, self._comparison = session, comparison
        self._source, self._storage = comparison.source, comparison.source.archives
        self._waiting: dict[str, Entry] = {}
        self._rows: dict[str, tuple[bool, bool]] = {}
        """Of the waiting archives that this run has processed: is it shown, and did it fail."""
        self._nested: dict[str, bytes] = {}
        self._unsaved: dict[str, CachedListing] = {}
        self._failures: dict[str, str] = {}
        self.listed: set[str] = set()
        """The outermost archives that the source has listed, the hidden ones too."""
        self.shown: set[str] = set()

    def expect(self, archives: Iterable[tuple[str, Entry]]) -> None:
        self._waiting.update(archives)
        self._session.on_rows = self._note_rows

    def run(self) -> None:
        """Expand the archives, one level at a time. All jobs so far must be committed."""
        session, self.listed = self._session, set(self._waiting)
        while self._waiting:
            waiting, self._waiting, nested, self._nested = self._waiting, {}, self._nested, {}
            held = self._held_back()
            shown = {
                uri: e for uri, e in waiting.items() if uri not in held and self._is_shown(uri)
            }
            for uri in sorted(shown.keys() & nested.keys()):
                self._compare(uri, _decode_contents(nested[uri]), shown[uri].is_offline)
                session.make_room()
            self._list({uri: entry for uri, entry in shown.items() if not is_member(entry)})
            session.drain()
        session.on_rows = None
        has_failed = {uri for uri, (_, has_failed) in self._rows.items() if has_failed}
        session.summary.add({"failed": len(self._failures.keys() - has_failed)})
        if self.listed:
            self._save()
            with session.db.writing():
                table.replace_failures(session.db, _within(self.listed), self._failures)

    def _note_rows(self, rows: list[AssetRow]) -> None:
        for row in (row for row in rows if row.uri in self._waiting):
            self._rows[row.uri] = bool(row.item), bool(row.failures)

    def _is_shown(self, uri: str) -> bool:
        if uri in self._rows:  # The catalog may not have this row yet, if it is withheld.
            return self._rows[uri][0]
        old = self._session.store.get(uri)
        return bool(old and self._comparison.number in self._session.db.source_sets[old.sources])

    def _held_back(self) -> set[str]:
        """Return the assets that were hidden, and that wait for `allow_unhiding`."""
        session, held = self._session, set()
        for each in () if session.permissions.allow_unhiding else session.withheld.reveals:
            [(folder, _)] = session.store.folders([split_uri(each.hidden_uri)[0]]).values()
            if each.uri == each.hidden_uri or not self._comparison.has_seen(folder, each.born):
                held.add(each.uri)
        return held

    def _list(self, archives: dict[str, Entry]) -> None:
        session, dispatcher = self._session, self._session.dispatcher
        self.shown.update(archives)
        for parts in self._tasks(archives):
            if parts:
                source = self._comparison.index, self._comparison.number
                dispatcher.add(ListTask(*source, [*parts], are_archives=True))
            while dispatcher.room <= 0:
                self._receive(session.turn())
        while dispatcher.is_listing:
            self._receive(session.turn())

    def _tasks(self, archives: dict[str, Entry]) -> Iterator[list[Part]]:
        """Yield the parts for each task, and nothing after each archive that needs no worker."""
        parts, size = [], 0
        most = min(_ARCHIVES_IN_TASK, len(archives) // (2 * self._session.config.workers))
        for uri, entry in archives.items():
            cached = self._cached(uri)
            is_usable = cached and cached.formats == self._formats(uri)
            known = cached.fingerprint if cached and is_usable else NO_FINGERPRINT
            trust_mtime = self._source.trust_mtime or bool(cached and cached.was_moved)
            if entry.is_offline and not self._source.read_offline:
                self._apply(ArchiveResult(uri, "offline"), cached)
            elif is_unchanged(known, fingerprint(entry), trust_mtime):
                self._apply(ArchiveResult(uri, "unchanged", fingerprint(entry)), cached)
            else:
                parts.append(Part(uri, (known, trust_mtime)))
                size += entry.size or 0
                if len(parts) >= most or size > _BYTES_IN_TASK:
                    yield parts
                    parts, size = [], 0
            yield []
        yield parts

    def _receive(self, listings: list[Listing]) -> None:
        for listing in listings:
            results = [*map(_decode_result, listing.expanded)] + [
                ArchiveResult(each.uri, "unreadable", contents=Contents(error=each.reason))
                for each in listing.unlisted
            ]
            for result in results:
                self._apply(result, self._cached(result.uri))
            if sum(each.fingerprint[0] or 0 for each in results) > _BYTES_IN_TASK:
                self._session.send_waiting()  # Before their temporary copies are pruned.

    def _apply(self, result: ArchiveResult, cached: CachedListing | None) -> None:
        uri, number = result.uri, self._comparison.number
        if result.outcome == "unreadable":
            self._failures[uri] = result.contents.error
            for _, old in self._session.store.select(Selection([members_root(uri)])):
                self._comparison.seen.add(old.born)
        elif result.outcome == "listed":
            self._compare(uri, result.contents, is_offline=False)
        elif cached and cached.fingerprint != NO_FINGERPRINT:
            self._compare(uri, _decode_contents(cached.contents), result.outcome == "offline")
        is_own = cached and cached.source == number
        if result.outcome == "listed" or (result.outcome == "unreadable" and not is_own):
            # A failure is saved too, so that it is cleared when the archive is no longer expanded.
            formats, contents = self._formats(uri), encode(result.contents)
            self._unsaved[uri] = CachedListing(number, result.fingerprint, formats, False, contents)
        elif result.outcome == "unchanged" and cached:
            now = cached._replace(source=number, fingerprint=result.fingerprint, was_moved=False)
            self._unsaved |= {uri: now} if now != cached else {}
        if len(self._unsaved) >= _LISTINGS_IN_COMMIT:
            self._save()

    def _compare(self, uri: str, contents: Contents, is_offline: bool) -> None:
        if contents.error:
            self._failures[uri] = contents.error
        folders: dict[str, Folder] = {}
        for entry in contents.entries:
            folder, name = split_uri(uri + INSIDE + entry.name)
            member = msgspec.structs.replace(entry, name=name, is_offline=is_offline)
            folders.setdefault(folder, Folder(folder, [])).entries.append(member)
        for path, inner in contents.nested.items():
            self._nested[uri + INSIDE + path] = encode(inner)
        if folders:
            builder = ListingBuilder(self._source, self._comparison.number)
            for each in folders.values():
                builder.add(each)
            self._comparison.compare(builder.take())

    def _cached(self, uri: str) -> CachedListing | None:
        return table.load_listing(self._session.db, uri, self._comparison.number)

    def _formats(self, uri: str) -> str:
        # The name's own format counts, since a move may change the suffix.
        formats = [self._storage.format_of(uri), *self._storage.formats_at(uri)]
        return digest([each.digest for each in formats if each])

    def _save(self) -> None:
        if self._unsaved:
            with self._session.db.writing():
                table.save_listings(self._session.db, self._unsaved)
            self._unsaved = {}


def forget_unlisted(session: Session, number: int, shown: Collection[str]) -> None:
    """After a full scan, drop what is cached of the archives that are no longer expanded."""
    store, stale = session.store, set(table.listed_archives(session.db, number)).difference(shown)
    # Members that are still there were in a folder that could not be listed, or are held back.
    stale = {uri for uri in stale if not any(store.select(Selection([members_root(uri)])))}
    if stale:
        with session.db.writing():
            table.delete_listings(session.db, stale, number)
            table.replace_failures(session.db, _within(stale), {})


def release_hidden_members(session: Session, number: int) -> None:
    """Remove the members of the archives that a source has hidden without being listed."""
    store, db = session.store, session.db
    if not table.listed_archives(db, number):
        return
    for uri in {uri for folder in table.member_folders(db) for uri in enclosing(folder)}:
        if (archive := store.get(uri)) and -number in db.source_sets[archive.sources]:
            for some in batched(store.select(Selection([members_root(uri)]))):
                members = [(*each, {number}) for each in some if store.holder(*each) != each]
                with db.writing():
                    session.summary.removed += store.release(members)


def _within(archives: Collection[str]) -> Callable[[str], bool]:
    return lambda uri: any(each in archives for each in (uri, *enclosing(uri)))

"""Follows a live feed. Each checkpoint is on disk before the feed resumes."""

import logging
import signal
import threading
from time import monotonic
from typing import cast

from scanner_core.api.inputs import Checkpoint, LiveFeed, Removed
from scanner_core.engine.catalog.archives import forget_listings
from scanner_core.engine.catalog.history import trim_history
from scanner_core.engine.catalog.rows import Selection
from scanner_core.engine.runner.comparison import Comparison
from scanner_core.engine.runner.delivery import Delivery
from scanner_core.engine.runner.removal import may_remove
from scanner_core.engine.runner.session import Session
from scanner_core.engine.runner.tasks import Listing
from scanner_core.engine.workflow.members import enclosing, members_root

_RETRY_SECONDS = 30
_TRIM_SECONDS = 3600
_DELIVERY_SHARE = 0.25
"""An output may rewrite a whole file for one change, so delivery gets this share of the time."""

_log = logging.getLogger(__name__)


def follow(session: Session, index: int, delivery: Delivery) -> None:
    """Apply a feed's changes in order, until it ends or the process gets SIGTERM."""
    source, follower = session.config.sources[index], _Follower(session, index, delivery)
    feed = cast("LiveFeed", source.input)
    is_main = threading.current_thread() is threading.main_thread()
    previous = signal.signal(signal.SIGTERM, lambda *_: feed.stop()) if is_main else None
    session.begin(index, "scan")
    try:
        for event in Comparison(session, index, {}).list_here(source.list_all()):
            if isinstance(event, Removed):
                follower.removals.append(event)
            elif isinstance(event, Checkpoint):
                follower.commit()
                follower.deliver_if_due()
            elif event.entries or event.pages or event.unlisted or event.undecided:
                follower.compare(event)
        follower.commit()
    finally:
        if is_main:
            signal.signal(signal.SIGTERM, previous)


class _Follower:
    def __init__(self, session: Session, index: int, delivery: Delivery) -> None:
        self._session, self._index, self._delivery = session, index, delivery
        self.removals: list[Removed] = []
        """They wait to share one transaction."""
        self._is_durable = True
        self._trim_at = monotonic() + _TRIM_SECONDS
        self._delivered, self._deliver_at = 0, 0.0

    def compare(self, listing: Listing) -> None:
        session = self._session
        self._remove()
        # An asset may come again at any time, so each listing is a pass of its own.
        session.store.begin()
        session.store.counted.clear()
        for folder, entries in listing.entries.items():
            listing.entries[folder] = list({entry.name: entry for entry in entries}.values())
        comparison = Comparison(session, self._index, {})
        comparison.compare(listing)
        comparison.finish()
        if comparison.expansion:
            self._remove_members(comparison, comparison.expansion.listed)
        if is_revealing := session.is_revealing():
            _log.warning(session.summary.problems[-1])
        session.write_withheld([self._index], may_show=not is_revealing)
        self._is_durable = False
        name = comparison.source.name
        for each in comparison.unlisted:
            if not each.is_skipped:
                session.summary.note_problem(f"{each.uri or name}: {each.reason}", name)

    def commit(self) -> None:
        self._remove()
        if not self._is_durable:
            # SQLite syncs only a transaction that writes.
            with self._session.db.writing(durable=True):
                self._session.db.take_numbers(1)
            self._is_durable = True
        self._session.publish_if_due()
        if monotonic() > self._trim_at:  # Other runs do this when they end.
            self._trim_at = monotonic() + _TRIM_SECONDS
            with self._session.db.writing():
                trim_history(self._session.db, self._session.config.history_days)

    def deliver_if_due(self) -> None:
        start, position = monotonic(), self._session.publisher.position
        if position == self._delivered or start < self._deliver_at:
            return
        for problem in (problems := self._delivery.run()):
            _log.warning(problem)
        if problems:  # That output stays behind, and is tried again after a pause.
            self._deliver_at = monotonic() + _RETRY_SECONDS
        else:
            self._delivered = position
            self._deliver_at = start + (monotonic() - start) / _DELIVERY_SHARE

    def _remove_members(self, comparison: Comparison, archives: set[str]) -> None:
        """Remove the members that some archives, which were just listed, have no more."""
        session, store = self._session, self._session.store
        for uri in archives:
            older = store.older(Selection([members_root(uri)]), comparison.kept)
            seqs = [seq for seq, born in older if born not in comparison.seen]
            if not may_remove(session, self._index, len(seqs)):
                _log.warning(session.summary.problems[-1])
            elif gone := [(*each, {comparison.number}) for each in store.numbered(seqs)]:
                with session.db.writing():
                    session.summary.removed += store.release(gone)

    def _remove(self) -> None:
        """A file that is gone is gone for every tree. A listing that names it still counts."""
        if not self.removals:
            return
        session, store = self._session, self._session.store
        removals, self.removals = self.removals, []
        store.begin()
        own = session.numbers[self._index]
        with session.db.writing():
            for removal in removals:
                gone, root = [], removal.uri.rstrip("/")
                for folder, old in store.select(Selection(store.with_members(root))):
                    if removal.but_for.isdisjoint((folder + old.name, *enclosing(folder))):
                        members = map(abs, session.db.source_sets[old.sources])
                        gone.append(
                            (
                                folder,
                                old,
                                {n for n in members if n == own or store.sources[n].roots},
                            )
                        )
                if not may_remove(session, self._index, len(gone)):
                    _log.warning(session.summary.problems[-1])
                elif gone:
                    session.summary.removed += store.release(gone)
                    if not removal.but_for:
                        forget_listings(session.db, root)
        self._is_durable = False

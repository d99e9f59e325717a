"""Brings each output up to date with the part of the catalog that is in its scope."""

import os
from collections.abc import Collection, Sequence
from contextlib import ExitStack

from scanner_core.api.errors import ConfigError, ScannerError, nearest, reason
from scanner_core.api.ids import digest
from scanner_core.api.uris import split_uri
from scanner_core.engine.catalog import scopes
from scanner_core.engine.catalog.changes import ChangeFeed, ViewFeed
from scanner_core.engine.catalog.public_urls import PublicUrls
from scanner_core.engine.catalog.reading import Catalog
from scanner_core.engine.catalog.sources import SourceTable
from scanner_core.engine.catalog.view import View
from scanner_core.engine.catalog.written_paths import own_written_paths
from scanner_core.engine.config.overwrites import Owner, mark_owner
from scanner_core.engine.config.run_config import Config, ConfiguredOutput
from scanner_core.engine.runner.removal import MANY
from scanner_core.engine.runner.session import Session

_FOLDERS_NAMED = 5


class _HeldBack(ScannerError):
    pass


def outputs_named(config: Config, names: Collection[str]) -> set[str]:
    """Return the destinations of the outputs that have one of these names or destinations."""
    known = [(key, o.destination) for o in config.outputs for key in (o.name, o.destination)]
    found = set()
    for name in names:
        if not (named := {place for key, place in known if key in (name, os.path.abspath(name))}):
            raise ConfigError(f"the config has no output '{name}'. {nearest(name, dict(known))}")
        found |= named
    return found


class Delivery:
    """A live run delivers many times."""

    def __init__(self, session: Session, resend: Collection[str] = ()) -> None:
        self._session, self._db, self._config = session, session.db, session.config
        self._resend = [each for each in session.config.outputs if each.destination in resend]
        self._printed: dict[int, int] = {}
        """How far each output that stores nothing has got."""

    def run(self) -> list[str]:
        """Return the problems. One output's failure stops no other."""
        session, problems = self._session, []
        for index, each in enumerate(self._config.outputs):
            if session.progress:
                session.progress(session.summary, "sending" if each.output.stores else "printing")
            label = f"{each.name} ({each.destination})"
            try:
                if session.is_hiding_held:
                    raise _HeldBack("the catalog still shows assets that are to be hidden.")
                if not each.output.stores:
                    self._print(index, each)
                elif refused := self._send(each):
                    count = f"{refused:,} record{'s' * (refused > 1)}"
                    problems.append(f"{label} refused {count}; see `scanner failures`.")
            except _HeldBack as error:
                problems.append(f"nothing was sent to {label}: {error}")
            except BrokenPipeError:
                if each.output.stores:
                    problems.append(f"{label} failed: the connection broke. The next run goes on.")
            except Exception as error:
                problems.append(f"{label} failed: {reason(error)}")
        return problems

    def _print(self, index: int, each: ConfiguredOutput) -> None:
        with Catalog(self._config.catalog) as catalog, catalog.snapshot() as head:
            view = self._view(catalog, self._session.numbers)
            each.output.write(ViewFeed(view, catalog.id, each.namespaces, self._printed.get(index)))
        self._printed[index] = head

    def _send(self, each: ConfiguredOutput) -> int:
        db, sent, destination = self._db, self._session.summary.sent, each.destination
        # One run at a time delivers to a destination.
        with db.lock(digest(destination)), ExitStack() as stack:
            with db.writing():
                sources = self._update_scope(destination)
                own_written_paths(db, each.output.paths())
            catalog = stack.enter_context(Catalog(self._config.catalog))
            with db.writing(durable=True):
                stack.enter_context(catalog.snapshot())
                feed = ChangeFeed(db, catalog.db, self._view(catalog, sources), each.namespaces)
                options = each.options_digest(self._config.public_urls)
                is_resent = any(each is other for other in self._resend)
                feed.start(
                    destination, each.name, options, is_resent, each.output.result_version or 1
                )
            self._resend = [other for other in self._resend if other is not each]
            feed.take_over = self._session.permissions.take_over
            try:
                each.output.write(feed)
                feed.finish()
            finally:
                sent[destination] = sent.get(destination, 0) + feed.sent
            mark_owner(each.output.paths(), Owner(catalog.id, catalog.path))
            self._note_outsiders(catalog, each, sources)
        return feed.refused

    def _view(self, catalog: Catalog, sources: Collection[int]) -> View:
        urls = PublicUrls(self._config.public_urls, SourceTable(catalog.db).all.values())
        return View(catalog.db, sources, urls.rewrite if urls else None)

    def _update_scope(self, destination: str) -> set[int]:
        session, db, table = self._session, self._db, SourceTable(self._db)
        scope = scopes.read_scopes(db)[destination]
        if session.permissions.publish_all:
            scope.granted |= table.all.keys() - scope.wanted(table)
        wanted = scope.wanted(table)
        if count := scopes.count_withdrawn(db, destination, scope, wanted):
            own = zip(session.config.sources, session.numbers, strict=True)
            empty = [s.name for s, n in own if not (s.input.is_live or table.has_assets(table[n]))]
            if (empty or count > MANY) and not session.permissions.allow_deletions:
                because = f", and the source {empty[0]} has none" if empty else ""
                raise _HeldBack(
                    f"it would lose {count:,} assets that no config naming it covers any more"
                    f"{because}. If that is meant, run again with --allow-deletions, or drop them "
                    f"with {session.forget()}. To keep them there, pass --publish-all."
                )
        scopes.change_scope(db, destination, scope, wanted)
        return wanted

    def _note_outsiders(self, catalog: Catalog, each: ConfiguredOutput, sources: set[int]) -> None:
        if not (folders := scopes.folders_outside(catalog.db, sources)):
            return
        note = (
            f"{each.name} ({each.destination}) does not get the assets in "
            f"{', '.join(_few_holding(folders))}, since no config that names it covers them. "
            f"Drop them with {self._session.forget()}, or send them too with --publish-all."
        )
        if note not in self._session.summary.notes:
            self._session.summary.notes.append(note)


def _few_holding(folders: Sequence[str]) -> list[str]:
    """Return a few folders that hold all the given ones."""
    groups: dict[str, list[str]] = {}
    for depth in range(max(folder.count("/") for folder in folders), -1, -1):
        groups = {}
        for folder in folders:
            groups.setdefault("/".join(folder.split("/")[:depth]), []).append(folder)
        if len(groups) <= _FOLDERS_NAMED:
            break
    return [_common_folder(min(each), max(each)) for each in groups.values()]


def _common_folder(first: str, last: str) -> str:
    while not last.startswith(first):
        first = split_uri(first[:-1])[0]
    return first[:-1] or "/"

"""Finds out what a run would do, by doing it in a transaction that is rolled back."""

import copy
import tempfile
import time
from collections.abc import Collection, Sequence
from contextlib import ExitStack
from pathlib import Path

import attrs
import msgspec

from scanner_core.api.times import from_epoch
from scanner_core.engine.catalog.changes import ChangeFeed
from scanner_core.engine.catalog.history import AssetChange, last_entry, read_changes
from scanner_core.engine.catalog.rehearsal import Rehearsal
from scanner_core.engine.catalog.view import View
from scanner_core.engine.config.overwrites import check_overwrites
from scanner_core.engine.config.run_config import Config, ConfiguredOutput, load_config
from scanner_core.engine.runner.delivery import Delivery, outputs_named
from scanner_core.engine.runner.moves import apply_moves
from scanner_core.engine.runner.registration import take_turn
from scanner_core.engine.runner.run import AnyConfig, finish_summary, scan_sources
from scanner_core.engine.runner.session import Permissions, Progress, Session
from scanner_core.engine.runner.summary import Summary


class DryRun(msgspec.Struct):
    """What a run would do."""

    summary: Summary
    """Its `sent` has the number of changes that each destination would get."""
    changes: list[AssetChange]


def dry_run(
    config: AnyConfig,
    *,
    resend: Collection[str] = (),
    progress: Progress | None = None,
    skip: Sequence[Path] = (),
    **permissions: bool,
) -> DryRun:
    """Take the arguments of `run`, and write nothing. A live input is not followed."""
    config = config if isinstance(config, Config) else load_config(config)
    destinations = outputs_named(config, [resend] if isinstance(resend, str) else resend)
    allowed, start = Permissions(**permissions), time.monotonic()
    check_overwrites(config, take_over=allowed.take_over)
    with ExitStack() as stack:
        path = config.catalog
        if not path.exists():
            path = Path(stack.enter_context(tempfile.TemporaryDirectory()), path.name)
        db = Rehearsal(path, create=True, as_it_is=True)
        stack.enter_context(db)
        stack.enter_context(db.undone())
        config, before = take_turn(db, config, stack)
        sources, skipped = list(map(copy.copy, config.sources)), [*config.written_paths(), *skip]
        for source in sources:
            source.retention = None
            source.input.pass_over(skipped)
        config, mark = attrs.evolve(config, sources=sources), last_entry(db)
        session = Session(config, db, [each.number for each in before], allowed, progress)
        session.summary.started = from_epoch(int(time.time()))
        held = apply_moves(session, before)
        scanned = [n for n, each in enumerate(sources) if not (each.input.is_live or n in held)]
        with session.workers():
            scan_sources(session, scanned, [])
        session.publisher.publish()
        session.summary.problems += _Counting(session, destinations).run()
        finish_summary(session, start)
        return DryRun(session.summary, list(read_changes(db, after_entry=mark)))


class _Counting(Delivery):
    """Counts what each output would get, and calls none."""

    def _print(self, index: int, each: ConfiguredOutput) -> None:
        pass

    def _send(self, each: ConfiguredOutput) -> int:
        db, sent, destination = self._db, self._session.summary.sent, each.destination
        feed = ChangeFeed(db, db, View(db, self._update_scope(destination)), each.namespaces)
        options = each.options_digest(self._config.public_urls)
        is_resent = any(each is other for other in self._resend)
        feed.start(destination, each.name, options, is_resent, each.output.result_version or 1)
        feed.finish()
        sent[destination] = sent.get(destination, 0) + feed.sent
        return 0

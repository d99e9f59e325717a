"""Runs a workflow again on what its sources already listed."""

import time
from collections.abc import Container
from contextlib import ExitStack
from functools import partial
from typing import Any, Literal

import msgspec
from pyroaring import BitMap64

from scanner_core.api.errors import ConfigError, nearest
from scanner_core.api.rows import batched
from scanner_core.api.times import from_epoch
from scanner_core.engine.catalog.database import Database
from scanner_core.engine.catalog.rows import AssetRow, State
from scanner_core.engine.catalog.sources import SourceTable
from scanner_core.engine.config.run_config import Config, load_config
from scanner_core.engine.runner.delivery import Delivery
from scanner_core.engine.runner.expansion import release_hidden_members
from scanner_core.engine.runner.hiding import apply_hiding
from scanner_core.engine.runner.registration import config_name, match_sources
from scanner_core.engine.runner.removal import may_remove
from scanner_core.engine.runner.run import AnyConfig, finish_summary, opened
from scanner_core.engine.runner.session import Permissions, Progress, Session
from scanner_core.engine.runner.status import outline
from scanner_core.engine.runner.summary import FacetChange, Summary
from scanner_core.engine.runner.tasks import AssetJob
from scanner_core.engine.workflow.source import Source

_EXAMPLES = 3


def rerun(
    config: AnyConfig,
    workflow: str,
    mode: Literal["raw", "index"],
    *,
    dry_run: bool = False,
    allow_deletions: bool = False,
    allow_unhiding: bool = False,
    publish_all: bool = False,
    take_over: bool = False,
    progress: Progress | None = None,
) -> Summary:
    """Process a workflow's assets again: from `raw` data, or from the `index` of cached results."""
    config = config if isinstance(config, Config) else load_config(config)
    if mode not in ("raw", "index"):
        raise ConfigError(f"a rerun is from 'raw' or 'index', not '{mode}'")
    users = {each.name: each.sources for each in outline(config).workflows}
    if workflow not in users:
        raise ConfigError(f"the config has no workflow '{workflow}'. {nearest(workflow, users)}")
    idle = f"no source uses the workflow '{workflow}', so nothing was done."
    if users[workflow]:
        idle = f"the catalog has no asset of the workflow '{workflow}', so nothing was done."
    elif all(source.roots for source in config.sources) or not config.catalog.exists():
        return Summary(notes=[idle])
    if dry_run:
        return _dry_run(config, workflow, mode, progress, idle)

    permissions = Permissions(allow_deletions, allow_unhiding, publish_all, take_over)
    with ExitStack() as turn, opened(config, permissions, progress, turn, workflow) as (session, _):
        with session.workers():
            found = _submit(session, workflow, mode)
            may_hide = [n for n in range(len(session.numbers)) if may_remove(session, n, 0)]
            session.write_withheld(may_hide, may_show=not session.is_revealing())
            apply_hiding(session)
            for number in session.numbers:
                release_hidden_members(session, number)
        session.publisher.publish()
        if found:
            session.summary.problems += Delivery(session).run()
        else:
            session.summary.notes.append(idle)
    return session.summary


def _dry_run(
    config: Config,
    workflow: str,
    mode: Literal["raw", "index"],
    progress: Progress | None,
    idle: str,
) -> Summary:
    start = time.monotonic()
    with Database(config.catalog) as db:
        known = match_sources(SourceTable(db), config, config_name(db, config))
        numbers = [each.number if each else 0 for each in known]
        session = Session(config, db, numbers, Permissions(), progress)
        session.summary.started = from_epoch(int(time.time()))
        session.dry_run = partial(_compare, session)
        with session.workers():
            if not _submit(session, workflow, mode):
                session.summary.notes.append(idle)
        finish_summary(session, start)
    return session.summary


def _submit(session: Session, workflow: str, mode: Literal["raw", "index"]) -> int:
    """Make a job of each stored asset whose plan includes the workflow."""
    store, seen, used_in = session.store, BitMap64(), session.store.plans.using(workflow)
    for index, source in enumerate(session.config.sources):
        session.begin(index, mode)
        number = session.numbers[index]
        for assets in batched(store.select(store.sources.assets_of([number])), 100):
            jobs = {}
            for folder, old in assets:
                if old.born in seen or store.sources.outranks(old.source, number):
                    continue
                job = session.job_for(folder, old)
                if _applies(workflow, source, job, old.plan, used_in):
                    if old.state == State.FAILED and mode == "index":
                        job.earlier_failures = store.failures_of(folder + old.name)
                    jobs[folder, old.name] = job, old.born
            for folder, entry, failure in source.filter(
                (j.folder, j.entry) for j, _ in jobs.values()
            ):
                job, born = jobs[folder, entry.name]
                if not failure:
                    seen.add(born)
                    session.add([job], mode == "raw" and source.choice(folder).reads)
            session.make_room()
        session.drain()
    return len(seen)


def _applies(
    workflow: str, source: Source, job: AssetJob, plan: int, used_in: Container[int]
) -> bool:
    return (
        plan in used_in or workflow in source.likely_plan(job.folder, job.entry).summary.workflows
    )


def _compare(session: Session, rows: list[AssetRow]) -> None:
    """Count what storing the rows would change."""
    summary, store = session.summary, session.store
    for row in rows:
        if (old := store.get(row.uri)) is None:  # Another run has removed it.
            continue
        before = _values(store.body(old))
        after = before if old.is_better_than(row) else _values(store.body(row))
        if old.role < 0 and row.role == -old.role:
            after |= {key: before[key] for key in ("item_id", "collection_id", "categories")}
        outcome = "unchanged" if before == after else "changed"
        summary.add({outcome: 1, "failed": bool(row.failures), "opened": row.opened})
        for facet in dict.fromkeys((*before, *after)) if before != after else ():
            if (was := before.get(facet)) != (now := after.get(facet)):
                change = summary.would_change.setdefault(facet, FacetChange())
                change.added += was is None
                change.removed += now is None
                change.changed += None not in (was, now)
                if len(change.examples) < _EXAMPLES:
                    change.examples.append({"uri": row.uri, "old": was, "new": now})


def _values(encoded: bytes) -> dict[str, Any]:
    if not encoded:
        return {"categories": ["hidden"]}
    body = msgspec.json.decode(encoded)
    placing = ("item_id", "collection_id", "categories", "bbox", "geometry")
    return {**body["properties"], **{key: body[key] for key in placing if key in body}}

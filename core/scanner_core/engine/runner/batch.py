"""A worker's side of a batch: from jobs to rows that the catalog can store as they are."""

import pickle
import time
from collections.abc import Iterator, Sequence
from functools import lru_cache

import msgspec

from scanner_core.api.plain import plain
from scanner_core.engine.catalog.compression import compress_all
from scanner_core.engine.catalog.rows import AssetRow, State, pack_entry
from scanner_core.engine.runner.tasks import AssetJob, Work, WorkTask
from scanner_core.engine.runner.verify_batch import verify_batch
from scanner_core.engine.workflow.asset import AssetState
from scanner_core.engine.workflow.failures import Failure
from scanner_core.engine.workflow.folding import Role, encode_body
from scanner_core.engine.workflow.plan import Plan
from scanner_core.engine.workflow.position import READING, Position
from scanner_core.engine.workflow.prefolding import prefold
from scanner_core.engine.workflow.processing import Workflow
from scanner_core.engine.workflow.source import Source
from scanner_core.engine.workflow.step_cache import decode_cache, encode_cache, fingerprint, is_same
from scanner_core.engine.workflow.tracing import Tracer

_SECONDS = 1.0  # After this a batch returns what it has, so that little is lost in a crash.
_SCALARS = frozenset((str, int, bool, type(None)))
_encode_findings = lru_cache(maxsize=256)(msgspec.json.encode)


class BatchProcessor:
    def __init__(self, source: Source, task: WorkTask, position: Position) -> None:
        self._source, self._task, self._position = source, task, position
        self._work = Work()

    def run(self) -> Work:
        task, work = self._task, self._work
        if task.mode == "verify":
            work.values += verify_batch(self._assets(), task.jobs, self._position)
            return work
        self._prefetch()
        workflow = Workflow(self._source, task.mode, self._position, task.facts)
        by_plan: dict[Plan, list[AssetState]] = {}
        for asset in workflow.process(self._assets()):
            job = task.jobs[asset.number]
            if asset.outcome == "needs_facts":
                work.hashed.append(_for_second_trip(job, asset))
            elif asset.tracer:
                work.values.append((job.number, pickle.dumps(asset.tracer.result())))
            elif task.mode == "rows":
                work.values.append((job.number, _pipeline_row(asset)))
            elif task.mode != "categories" or asset.outcome == "hidden":
                by_plan.setdefault(asset.plan, []).append(asset)
        for plan, assets in by_plan.items():
            self._add_rows(plan, assets)
        work.facts, work.indexed = workflow.indexing.new, list(workflow.indexing.indexed)
        work.retained = workflow.retained
        return work

    def _assets(self) -> Iterator[AssetState]:
        source, jobs, mode = self._source, self._task.jobs, self._task.mode
        deadline = time.monotonic() + _SECONDS
        for number, job in enumerate(jobs):
            if number and time.monotonic() > deadline:
                self._work.left = len(jobs) - number
                return
            asset = source.asset(job.folder, job.entry)
            asset.number = number
            if job.cache:
                asset.earlier = decode_cache(job.cache)
                asset.trust_mtime |= job.was_moved
            if job.blocked:
                asset.blocked = job.blocked
            if mode == "index":
                asset.storage = None
            elif mode == "trace":
                asset.tracer = Tracer(asset, source.where)
            yield asset

    def _prefetch(self) -> None:
        """Tell the storage which files will be looked at and opened."""
        source, jobs, mode = self._source, self._task.jobs, self._task.mode
        if mode in ("index", "categories") or not source.choice(jobs[0].folder).reads:
            return
        self._position.move(READING, 0)
        opened, looked_at = [], []
        for job in () if jobs[0].blocked else jobs:
            uri, entry = job.folder + job.entry.name, job.entry
            is_bare = entry.size is None and entry.modified_ns is None
            plan, is_cached = source.likely_plan(job.folder, entry), False
            if not (plan.reads or (plan.preset is None and plan.is_unclear(uri) and not is_bare)):
                continue
            looked_at += [uri] if is_bare or mode == "raw" else []
            if job.cache and mode != "raw":
                cache = decode_cache(job.cache)
                is_cached = is_bare or is_same(cache.fingerprint, fingerprint(entry), True)
                related = (name for each in cache.results.values() for name in each.related)
                looked_at += [job.folder + name for name in related]
            if not (is_cached or entry.is_offline):
                opened.append((uri, entry))
        source.storage.prefetch_entries(looked_at)
        source.storage.prefetch(opened)

    def _add_rows(self, plan: Plan, assets: Sequence[AssetState]) -> None:
        work, jobs, rows, texts = self._work, self._task.jobs, [], []
        folder, rules = None, 0
        for asset in assets:
            job = jobs[asset.number]
            if job.folder != folder:
                folder, rules = job.folder, self._source.choice(job.folder).key
            row = AssetRow(folder, asset.name, plan.key, rules, pack_entry(job.entry))
            body, cache = b"", job.cache
            if placement := asset.placement:
                body, row.role = encode_body(placement.body), placement.role
                row.item = item = placement.body["item_id"]
                if placement.group != item:
                    row.group = placement.group
                if asset.findings:
                    row.findings = _encode_findings(asset.findings)
            elif asset.failures or asset.is_private(asset.uri) or asset.leads_to_private(job.entry):
                row.role = Role.PRIVATE
            if asset.cache:
                cache, row.content = encode_cache(asset.cache), asset.cache.sha1
                row.opened = asset.opened or job.opened
                work.expired += asset.used_expired and not asset.is_offline
            if asset.failures:
                row.state, row.failures = State.FAILED, _failures_to_list(asset, job)
                row.is_broken = bool(job.entry.error)
                row.has_lost_results = bool(cache) and _has_lost_results(job, asset)
            elif job.was_moved and asset.storage is None:
                row.state = State.MOVED
            elif asset.is_volatile or asset.used_expired or self._task.mode == "categories":
                row.state = State.VOLATILE
            rows.append(row)
            texts.append(body + b"\n" + cache)
        key, dictionary, packed = compress_all(texts)
        work.dictionaries[key] = dictionary
        for row, data in zip(rows, packed, strict=True):
            row.dictionary, row.data = key, data
        work.plans[plan.key] = msgspec.json.encode(plan.summary)
        work.rows += rows
        if dictionary and self._task.mode == "scan":
            work.prefolds |= prefold(plan, assets, key)


def _for_second_trip(job: AssetJob, asset: AssetState) -> AssetJob:
    assert asset.cache
    job.sha1, job.cache, job.opened = asset.cache.sha1, encode_cache(asset.cache), asset.opened
    has_needs = any(each.plugin.needs for each in asset.plan.indexers)
    job.wants_attachments = has_needs or bool(asset.plan.late_steps)
    return job


def _pipeline_row(asset: AssetState) -> tuple[object, str, str]:
    """Return the row, or None if it was dropped; and the step and reason of its first failure."""
    row = asset.facets if asset.outcome == "kept" else asset.entry.facets or {}
    if not _SCALARS.issuperset(map(type, row.values())):
        row = plain(row)
    step, why = (asset.failures[0].step, asset.failures[0].reason) if asset.failures else ("", "")
    return (None if asset.outcome == "dropped" else row), step, why


def _has_lost_results(job: AssetJob, asset: AssetState) -> bool:
    return bool(job.cache) and decode_cache(job.cache).has_more_than(asset.cache)


def _failures_to_list(asset: AssetState, job: AssetJob) -> tuple[Failure, ...]:
    earlier, failures = job.earlier_failures or {}, []
    for failure in asset.failures:
        step, why = failure.step, failure.reason
        if failure.kind == "no_bytes" and earlier.get(step, why) != why:
            # A step that failed with the bytes has no result to cache, and would fail so again.
            failure = Failure(step, earlier[step])
        elif failure.kind == "transient" and asset.outcome == "hidden":
            # It may have to be hidden, so its last good record must not stay.
            failure = Failure(step, why)
        failures.append(failure)
    # Where the bytes cannot be had at all, the steps that also missed them add nothing.
    return tuple(failures[:1] if failures[0].step == "read" else dict.fromkeys(failures))

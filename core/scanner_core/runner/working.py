"""A worker's side of a batch: from jobs to rows that the catalog can store as they are."""

import time
from collections.abc import MutableSequence

import msgspec

from scanner_core.catalog.rows import Row, State
from scanner_core.errors import ScannerError
from scanner_core.runner.tasks import WHOLE_BATCH, Job, Work, WorkTask, encode
from scanner_core.values.plain import plain
from scanner_core.workflow.asset import Asset, Failure, Unserved
from scanner_core.workflow.indexing import Indexing, identify
from scanner_core.workflow.plan import OUTSIDE_STEPS, UNSORTED, Plan
from scanner_core.workflow.records import place, remarks
from scanner_core.workflow.saved import NO_FINGERPRINT, Saved, fingerprint
from scanner_core.workflow.source import Source

_SECONDS = 1.0  # After this a batch returns what it has, so that little is lost in a crash.
_to_json = msgspec.json.Encoder().encode
_decode_saved = msgspec.msgpack.Decoder(Saved).decode


class Shift:
    """One batch in one worker. `marker` holds the step and the job that it is at."""

    def __init__(self, source: Source, task: WorkTask, marker: MutableSequence[int]) -> None:
        self._source, self._task, self._marker = source, task, marker
        self._work = Work()
        self._to_index: dict[Plan, list[tuple[Job, Asset]]] = {}

    def run(self) -> Work:
        source, jobs, work, marker = self._source, self._task.jobs, self._work, self._marker
        reader = None if self._task.mode == "index" else source.input
        is_simple = self._task.mode != "raw" and not source.retention
        deadline, folder, plan = time.monotonic() + _SECONDS, None, None
        if reader:
            self._prefetch()
        for marker[1], job in enumerate(jobs):
            if time.monotonic() > deadline and marker[1]:
                work.left = len(jobs) - marker[1]
                break
            if job.folder != folder:
                folder = job.folder
                choice, root = source.choice(folder), source.root_of(folder)
            entry = job.entry
            uri = folder + entry.name
            chosen = choice.plan_for(uri, entry.is_store)
            if chosen is not plan:
                plan = chosen
                work.plans[plan.key] = plan.note
            asset = Asset(uri, entry.name, entry, reader, root)
            earlier = _decode_saved(job.saved) if job.saved else None
            if job.blocked and OUTSIDE_STEPS in job.blocked:
                asset.failures, asset.categories = (job.blocked[OUTSIDE_STEPS],), ("data",)
            elif not chosen.categorise(asset):
                self._add_row(job, asset, chosen, visible=False)
                continue
            elif not is_simple or chosen.indexers or entry.error:
                self._prepare(job, asset, chosen, earlier)
                if asset.saved and asset.saved.sha1 and chosen.indexers and not job.sha1:
                    job.sha1, job.opened = asset.saved.sha1, asset.opened
                    job.saved = encode(asset.saved)
                    work.hashed.append(job)
                    continue
            kept = chosen.extract(asset, earlier, marker, job.blocked)
            if kept and job.sha1:
                self._to_index.setdefault(chosen, []).append((job, asset))
            else:
                self._add_row(job, asset, chosen, kept)
        for plan, waiting in self._to_index.items():
            self._index(plan, waiting)
        return work

    def _prefetch(self) -> None:
        source, jobs = self._source, self._task.jobs
        if (choice := source.choice(jobs[0].folder)).plan.reads or choice.claimed:
            unread = [(job.folder + job.entry.name, job) for job in jobs if not job.saved]
            source.input.prefetch(
                [
                    (uri, job.entry)
                    for uri, job in unread
                    if source.plan(job.folder, job.entry).reads
                ]
            )

    def _prepare(self, job: Job, asset: Asset, plan: Plan, earlier: Saved | None) -> None:
        """Do what comes before the steps: find the raw data, keep a copy, hash the content."""
        step, retention = "read", self._source.retention
        asset.may_read = True
        try:
            if self._task.mode == "raw":
                self._find_raw(job, asset, earlier)
            if job.entry.error:
                raise ScannerError(job.entry.error)
            if retention and self._task.mode == "scan" and not asset.results(earlier).copy:
                step = "retain"
                asset.results(earlier).copy = retention.keep(asset)
                self._work.retained += asset.size or 0
            if plan.indexers and not asset.is_store:
                step = "sha1"
                identify(asset, earlier)
        except Exception as error:
            asset.fail(step, error)
        asset.may_read = False

    def _find_raw(self, job: Job, asset: Asset, earlier: Saved | None) -> None:
        """Point an asset at its data as the source gave it, with no saved results."""
        given, retention = fingerprint(job.entry), self._source.retention
        if given == NO_FINGERPRINT:
            if earlier is None:
                return
            given, asset.volatile = earlier.fingerprint, True
        copy = earlier.copy if earlier and earlier.fingerprint == given else ""
        asset.saved = Saved(given, sha1=job.sha1, copy=copy)
        try:
            is_there = asset.fingerprint_of(asset.uri) == given
        except (OSError, ScannerError):
            is_there = False
        if not is_there:
            asset.copy = retention.find(copy) if retention else None
            if not asset.copy:
                asset.input = None
                raise Unserved("the raw data is gone or changed, and no copy is retained")

    def _index(self, plan: Plan, waiting: list[tuple[Job, Asset]]) -> None:
        def mark(number: int) -> None:
            self._marker[0], self._marker[1] = len(plan.steps) + number, WHOLE_BATCH
            self._marker[2] += 1

        known = {(sha1, key): msgspec.msgpack.decode(f) for sha1, key, f in self._task.facts}
        # A job with a blocked indexer always travels alone.
        blocked = {n - len(plan.steps): why for n, why in (waiting[0][0].blocked or {}).items()}
        indexing = Indexing(plan.indexers, known, mark, blocked)
        indexing.run([asset for _, asset in waiting])
        self._marker[0] = OUTSIDE_STEPS
        self._work.facts += [(*key, encode(facts)) for key, facts in indexing.new.items()]
        for job, asset in waiting:
            self._add_row(job, asset, plan, visible=True)

    def _add_row(self, job: Job, asset: Asset, plan: Plan, visible: bool) -> None:
        row = Row(job.folder, asset.name, plan.key, encode(job.entry))
        if visible:
            try:
                self._fill(row, asset, plan)
            except Exception as error:
                asset.fail("record", error)
                asset.facets = {}
                self._fill(row, asset, plan)
        if asset.saved:
            row.saved = encode(asset.saved)
        elif job.saved:
            row.saved = job.saved
        if asset.failures:
            row.state, row.failures = State.FAILED, _telling(asset, job.failed or {})
            row.read_less = bool(job.saved) and _decode_saved(job.saved).has_more_than(asset.saved)
        elif asset.volatile:
            row.state = State.VOLATILE
        row.opened = asset.opened or job.opened
        self._work.rows.append(row)

    def _fill(self, row: Row, asset: Asset, plan: Plan) -> None:
        if plan.mappings or plan.overrides or plan.templates:
            plan.finish(asset)
        placed = place(asset, plan)
        try:
            row.body = _to_json(placed.body)
        except (UnicodeEncodeError, TypeError):
            row.body = _to_json(plain(placed.body))
        row.id, row.item, row.group = placed.id, placed.body["item_id"], placed.group
        row.companion = placed.companion
        if placed.lacks or plan.detects or plan.grouping.collection_id == UNSORTED:
            row.remarks = remarks(asset, plan, placed)


def _telling(asset: Asset, earlier: dict[str, str]) -> tuple[Failure, ...]:
    # A step that failed with the bytes has no result to save, and would fail so again.
    failures = tuple(
        Failure(each.step, earlier[each.step])
        if each.is_unserved and earlier.get(each.step, each.reason) != each.reason
        else each
        for each in asset.failures
    )
    # Where the bytes are not to be had at all, the steps that also missed them add nothing.
    return failures[:1] if failures[0].step == "read" else failures

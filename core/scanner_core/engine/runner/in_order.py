"""Processes assets in workers with no catalog, for `check`, `explain` and pipelines."""

import pickle
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing
from typing import Any

from scanner_core.api.asset import Asset
from scanner_core.api.executors import Setup
from scanner_core.api.rows import batched
from scanner_core.api.uris import split_uri
from scanner_core.engine.runner.dispatch import Dispatcher
from scanner_core.engine.runner.pool import LocalExecutor
from scanner_core.engine.runner.tasks import AssetJob, Work, WorkTask
from scanner_core.engine.runner.worker import payload
from scanner_core.engine.workflow.indexing import IndexResult
from scanner_core.engine.workflow.processing import Mode
from scanner_core.engine.workflow.source import Source
from scanner_core.engine.workflow.tracing import Trace

_MOST_CONTENTS = 20_000
_MOST_WAITING = 50_000
"""Results that wait for an earlier, slower one."""


def trace_all(source: Source, assets: Iterable[Asset], timeout: float) -> Iterator[Trace]:
    """Trace each asset in a worker. A step that crashes or times out fails that asset alone."""
    jobs = (AssetJob(split_uri(asset.uri)[0], asset.entry) for asset in assets)
    for results in process_in_order(source, "trace", batched(jobs, 100), 1, timeout):
        yield from (pickle.loads(value) for _, value in results)


def process_in_order(
    source: Source,
    mode: Mode,
    batches: Iterable[list[AssetJob]],
    workers: int,
    timeout: float,
    serially: bool = False,
) -> Iterator[list[tuple[AssetJob, Any]]]:
    """Yield batches of the jobs with their results, in the order of the jobs.

    `serially` sends one batch at a time, so that one worker processes them all, in that order.
    """
    jobs: dict[int, AssetJob] = {}
    values: dict[int, Any] = {}
    facts: dict[str, list[IndexResult]] = {}
    submitted = 0

    def receive(_: WorkTask, work: Work) -> None:
        values.update(work.values)
        if len(facts) > _MOST_CONTENTS:
            facts.clear()
        for result in work.facts:
            facts.setdefault(result.sha1, []).append(result)

    def look_up(sha1s: Collection[str], _: bool) -> list[IndexResult]:
        return [result for sha1 in sha1s for result in facts.get(sha1, ())]

    def finished() -> list[tuple[AssetJob, Any]]:
        dispatcher.wait()
        first = last = submitted - len(jobs)
        while last in values:
            last += 1
        return [(jobs.pop(number), values.pop(number)) for number in range(first, last)]

    with closing(LocalExecutor()) as executor:
        capacity = executor.start(Setup(payload([source], workers), workers, timeout, {}))
        dispatcher = Dispatcher(executor, 1 if serially else capacity, look_up, receive)
        for batch in filter(None, batches):
            for job in batch:
                job.number, jobs[submitted] = submitted, job
                submitted += 1
            dispatcher.add(WorkTask(0, mode, batch))
            while dispatcher.room <= 0 or len(values) > _MOST_WAITING:
                yield finished()
        while jobs:
            yield finished()

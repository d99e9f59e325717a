"""Keeps an executor busy, and sees each job through crashes, time-outs and content look-ups."""

import itertools
from collections import deque
from collections.abc import Callable, Collection

from msgspec.structs import replace

from scanner_core.api.errors import ScannerError
from scanner_core.api.executors import Executor, Stopped
from scanner_core.api.inputs import Unlisted
from scanner_core.engine.runner.tasks import (
    AssetJob,
    Listing,
    ListTask,
    Work,
    WorkTask,
    decode_result,
    encode,
)
from scanner_core.engine.workflow.failures import Failure
from scanner_core.engine.workflow.indexing import IndexResult
from scanner_core.engine.workflow.position import WHOLE_BATCH

Task = ListTask | WorkTask
LookUp = Callable[[Collection[str], bool], list[IndexResult]]
"""Returns the cached facts of some SHA-1s, with their attachments if the flag is set."""
_MOST_CRASHES = 5


class Dispatcher:
    def __init__(
        self,
        executor: Executor,
        capacity: int,
        look_up: LookUp,
        on_work: Callable[[WorkTask, Work], None],
    ) -> None:
        self._executor, self._capacity = executor, capacity
        self._look_up, self._on_work = look_up, on_work
        self._tickets = itertools.count()
        self._queue: deque[Task] = deque()
        self._running: dict[int, Task] = {}
        self._being_indexed: dict[str, list[AssetJob]] = {}
        """The contents in a running batch, and the other jobs that wait for their facts."""

    @property
    def room(self) -> int:
        """How many more tasks would start at once."""
        return self._capacity - len(self._running) - len(self._queue)

    @property
    def is_busy(self) -> bool:
        return bool(self._running or self._queue)

    @property
    def is_listing(self) -> bool:
        return any(isinstance(task, ListTask) for task in (*self._running.values(), *self._queue))

    def add(self, task: Task) -> None:
        self._queue.append(task)
        self._fill()

    def wait(self) -> list[Listing]:
        """Take in what has finished. Work goes to `on_work`; listings are returned."""
        listings = []
        for ticket, outcome in self._executor.collect():
            task = self._running.pop(ticket)
            if isinstance(task, WorkTask):
                self._finish(task, outcome)
            elif isinstance(outcome, Stopped):
                listings.append(self._relist(task, outcome))
            else:
                listings.append(decode_result(outcome))
        self._fill()
        return listings

    def _finish(self, task: WorkTask, outcome: bytes | Stopped) -> None:
        sha1s = {job.sha1 for job in task.jobs} if self._being_indexed else ()
        if isinstance(outcome, Stopped):
            self._isolate(task, outcome)
        else:
            work = decode_result(outcome)
            self._on_work(task, work)
            left = task.jobs[len(task.jobs) - work.left :]
            self._again(task, work.hashed, left[len(left) // 2 :], left[: len(left) // 2])
        self._again(task, [job for sha1 in sha1s for job in self._being_indexed.pop(sha1, ())])

    def _fill(self) -> None:
        while self._queue and len(self._running) < self._capacity:
            task = self._queue.popleft()
            if isinstance(task, WorkTask) and task.jobs[0].sha1:
                self._add_facts(task)
                if not task.jobs:
                    continue
            self._running[ticket := next(self._tickets)] = task
            self._executor.submit(ticket, encode(task))

    def _add_facts(self, task: WorkTask) -> None:
        """Add the cached facts to a task, and hold back the jobs whose content another has."""
        jobs, task.jobs = task.jobs, []
        for job in jobs:
            # A job with a blocked step must not join another batch.
            if job.sha1 in self._being_indexed and not job.blocked:
                self._being_indexed[job.sha1].append(job)
            else:
                task.jobs.append(job)
        sha1s = {job.sha1 for job in task.jobs}
        self._being_indexed.update({sha1: [] for sha1 in sha1s - self._being_indexed.keys()})
        task.facts = self._look_up(sha1s, any(job.wants_attachments for job in task.jobs))

    def _again(self, task: WorkTask, *batches: list[AssetJob]) -> None:
        """Put batches at the front of the queue, the last one first."""
        for jobs in filter(None, batches):
            self._queue.appendleft(WorkTask(task.source, task.mode, jobs))

    def _isolate(self, task: WorkTask, stop: Stopped) -> None:
        """Run the job that stopped a worker alone, and without that step if it is to blame."""
        jobs = task.jobs
        if stop.job == WHOLE_BATCH and len(jobs) > 1:
            self._again(task, *([job] for job in jobs))
            return
        number = min(max(stop.job, 0), len(jobs) - 1)
        job, blocked = jobs[number], jobs[number].blocked or {}
        job.crashes += 1
        if stop.step in blocked:
            if job.crashes > _MOST_CRASHES:
                raise ScannerError(f"{job.folder}{job.entry.name}: {stop.reason}, in no step")
        # One crash proves nothing: a person or the kernel may have killed the worker.
        elif stop.timed_out or job.crashes > 1:
            failure = Failure("", stop.reason, "transient" if stop.timed_out else "lasting")
            job.blocked, job.crashes = blocked | {stop.step: failure}, 0
        self._again(task, jobs[number + 1 :], [job], jobs[:number])

    def _relist(self, task: ListTask, stop: Stopped) -> Listing:
        if task.descend:
            self._queue.extend(replace(task, parts=[part], descend=False) for part in task.parts)
        elif stop.timed_out or task.crashes:
            why = f"the listing {stop.reason}"
            return Listing(unlisted=[Unlisted(p.uri if p else "", why) for p in task.parts])
        else:
            self._queue.append(replace(task, crashes=1))
        return Listing()

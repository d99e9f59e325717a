"""Keeps an executor busy, and sees each job through crashes, time-outs and content look-ups."""

import itertools
from collections import deque
from collections.abc import Callable, Sequence

from scanner_core.errors import ScannerError
from scanner_core.hooks.executors import Executor, Stopped
from scanner_core.hooks.inputs import Unlisted
from scanner_core.runner.tasks import (
    WHOLE_BATCH,
    Facts,
    Job,
    Listing,
    ListTask,
    Work,
    WorkTask,
    decode_result,
    encode,
)
from scanner_core.workflow.asset import Failure

Task = ListTask | WorkTask


class Dispatcher:
    def __init__(
        self,
        executor: Executor,
        capacity: int,
        look_up: Callable[[Sequence[str]], Facts],
        on_work: Callable[[WorkTask, Work], None],
    ) -> None:
        self._executor, self._capacity = executor, capacity
        self._look_up, self._on_work = look_up, on_work
        self._tickets = itertools.count()
        self._queue: deque[Task] = deque()
        self._running: dict[int, Task] = {}
        self._being_indexed: dict[str, list[Job]] = {}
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
        """Take in what has finished. Rows go to `on_work`; listings are returned."""
        listings = []
        for ticket, outcome in self._executor.collect():
            task = self._running.pop(ticket)
            if isinstance(task, ListTask):
                listings.append(
                    self._relist(task, outcome)
                    if isinstance(outcome, Stopped)
                    else decode_result(outcome)
                )
                continue
            sha1s = {job.sha1 for job in task.jobs} if self._being_indexed else ()
            if isinstance(outcome, Stopped):
                self._isolate(task, outcome)
            else:
                work = decode_result(outcome)
                self._on_work(task, work)
                left = task.jobs[len(task.jobs) - work.left :]
                self._again(task, work.hashed, left[: len(left) // 2], left[len(left) // 2 :])
            self._again(task, [job for sha1 in sha1s for job in self._being_indexed.pop(sha1, ())])
        self._fill()
        return listings

    def _fill(self) -> None:
        while self._queue and len(self._running) < self._capacity:
            task = self._queue.popleft()
            if isinstance(task, WorkTask) and not self._add_facts(task):
                continue
            self._running[ticket := next(self._tickets)] = task
            self._executor.submit(ticket, encode(task))

    def _add_facts(self, task: WorkTask) -> bool:
        """Give a task the saved facts of its contents, and tell whether it has jobs left."""
        if not (sha1s := {job.sha1 for job in task.jobs} - {""}):
            return True
        jobs, task.jobs = task.jobs, []
        for job in jobs:
            # A job that a step is blocked for must not join another batch.
            self._being_indexed.get("" if job.blocked else job.sha1, task.jobs).append(job)
        own = sorted(sha1s - self._being_indexed.keys())
        self._being_indexed.update({sha1: [] for sha1 in own})
        task.facts = self._look_up(sorted({job.sha1 for job in task.jobs}))
        return bool(task.jobs)

    def _again(self, task: WorkTask, *batches: list[Job]) -> None:
        for jobs in filter(None, batches):
            self._queue.appendleft(WorkTask(task.source, task.mode, jobs))

    def _isolate(self, task: WorkTask, stop: Stopped) -> None:
        """Run the job that stopped a worker alone, and without that step if it is to blame."""
        jobs = task.jobs
        if stop.job == WHOLE_BATCH and len(jobs) > 1:
            self._again(task, *([job] for job in jobs))
            return
        number = min(max(stop.job, 0), len(jobs) - 1)
        job = jobs[number]
        job.deaths += 1
        # One death proves nothing: a person or the kernel may have killed the worker.
        if stop.timed_out or job.deaths > 1:
            if stop.step in (blocked := job.blocked or {}) and job.deaths > 5:
                raise ScannerError(f"{job.folder}{job.entry.name}: {stop.reason}, in no step")
            job.deaths *= stop.step in blocked
            job.blocked = blocked | {stop.step: Failure("read", stop.reason, stop.timed_out)}
        self._again(task, jobs[:number], jobs[number + 1 :], [job])

    def _relist(self, task: ListTask, stop: Stopped) -> Listing:
        if task.descend:
            self._queue.extend(ListTask(task.source, [part], descend=False) for part in task.parts)
        elif stop.timed_out or task.deaths:
            why = f"the listing {stop.reason}"
            return Listing(unlisted=[Unlisted(p.uri if p else "", why) for p in task.parts])
        else:
            self._queue.append(ListTask(task.source, task.parts, descend=False, deaths=1))
        return Listing()

"""What runs on a Dask worker.

Each thread hands its tasks to a process of Scanner's own, so that a reader which hangs or crashes
costs one asset, as it does locally, and not the Dask worker.
"""

import asyncio
import threading
import time

import attrs
from distributed import get_worker

from scanner_core import LocalExecutor, ScannerError, Setup, Stopped, reason
from scanner_dask.versions import differences

_IDLE_SECONDS = 60


@attrs.frozen
class Run:
    id: str
    setup: Setup = attrs.field(repr=False)
    """Holds secrets, and Dask logs the arguments of tasks."""


@attrs.frozen
class Stranger:
    """The reply of a worker that does not know the run."""

    address: str


class _Guest:
    """One run's processes on this worker."""

    def __init__(self, run: Run) -> None:
        self._run = run
        self._lock = threading.Lock()
        self._problems: list[str] | None = None
        # A process dies with the thread that started it, so threads do not share them.
        self._idle: dict[int, LocalExecutor] = {}
        self._busy = 0
        self.last_used = time.monotonic()
        self._has_left = threading.Event()
        threading.Thread(target=self._leave_when_idle, daemon=True).start()

    def problems(self) -> list[str]:
        with self._lock:
            if self._problems is None:
                self._problems = differences(self._run.setup.plugins)
            return self._problems

    def perform(self, task: bytes) -> bytes | Stopped:
        with self._lock:
            self._busy += 1
            executor = self._idle.pop(threading.get_ident(), None)
        try:
            if executor is None:
                executor = LocalExecutor()
                executor.start(attrs.evolve(self._run.setup, workers=1))
            executor.submit(0, task)
            while not (done := executor.collect()):
                if self._has_left.is_set():
                    raise ScannerError("the run has ended")
            return done[0][1]
        finally:
            with self._lock:
                self._busy -= 1
                self.last_used = time.monotonic()
                if executor and self._has_left.is_set():
                    executor.close()
                elif executor:
                    self._idle[threading.get_ident()] = executor

    def leave(self) -> None:
        with self._lock:
            self._has_left.set()
            while self._idle:
                self._idle.popitem()[1].close()

    def _leave_when_idle(self) -> None:
        """A coordinator that was killed says no goodbye."""
        while not self._has_left.wait(_IDLE_SECONDS):
            with _lock:
                if not self._busy and time.monotonic() - self.last_used > _IDLE_SECONDS:
                    _guests.pop(self._run.id, None)
                    self.leave()


_guests: dict[str, _Guest] = {}
_lock = threading.Lock()


def _guest(run: Run | str) -> _Guest:
    """Raise KeyError for the id of a run that this worker does not know."""
    with _lock:
        if isinstance(run, Run) and run.id not in _guests:
            _guests[run.id] = _Guest(run)
        guest = _guests[run.id if isinstance(run, Run) else run]
        guest.last_used = time.monotonic()
        return guest


async def check(run: Run) -> list[str]:
    """Return the reasons why this worker cannot join a run."""
    return await asyncio.to_thread(_guest(run).problems)


def perform(run: Run | str, task: bytes) -> bytes | Stopped | Stranger | str:
    """Return a task's result, or the message of a failure that ends the run.

    Descriptions can be large, so most tasks bring only the run's id. As a dependency, the run
    would draw every task to the worker that held it.
    """
    try:
        guest = _guest(run)
    except KeyError:
        return Stranger(get_worker().address)
    if problems := guest.problems():  # It has joined since the run began.
        return unfit(get_worker().address, problems)
    try:
        return guest.perform(task)
    except Exception as error:
        return f"the Dask worker {get_worker().address}: {reason(error)}"


def end(run_id: str) -> None:
    with _lock:
        if guest := _guests.pop(run_id, None):
            guest.leave()


def unfit(address: str, problems: list[str]) -> str:
    return f"the Dask worker {address} cannot do this run: {'; '.join(problems)}"

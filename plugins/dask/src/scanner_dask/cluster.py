"""The coordinator's side of a run on a Dask cluster."""

import json
import logging
import queue
import uuid
from collections.abc import Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from time import monotonic, sleep
from typing import Any

import attrs
import distributed
from distributed.comm.addressing import get_address_host

from scanner_core import ConfigError, Executor, ScannerError, Setup, Stopped, code_version, reason
from scanner_dask import worker

_TASKS_PER_THREAD = 3
_MOST_ATTEMPTS = 5
_SHORTEST_CONNECT, _LONGEST_CONNECT = 2, 15
_FETCH_SECONDS = 30
_CORE = (("executor", "local"), ("executor", "dask"))

_log = logging.getLogger(__name__)


class Cluster(Executor):
    def __init__(self, address: str | None, scheduler_file: Path | None, wait: float) -> None:
        self._address, self._file, self._wait = address, scheduler_file, wait
        self._held = ExitStack()
        self._client: Any = None
        self._tasks: dict[Any, tuple[int, bytes, int]] = {}
        """Each future's ticket, task and number of attempts."""
        self._finished: queue.SimpleQueue[Any] = queue.SimpleQueue()
        self._staffed_at = monotonic()

    def start(self, setup: Setup) -> int:
        plugins = setup.plugins | {key: code_version(*key) for key in _CORE}
        self._run = worker.Run(uuid.uuid4().hex, attrs.evolve(setup, plugins=plugins))
        self._connect(setup.workers)
        if not self._threads():
            _log.warning("waiting up to %g s for a Dask worker", self._wait)
        while not (threads := self._threads()):
            sleep(0.5)
        self._held.callback(self._end_run)
        self._check_workers()
        return _TASKS_PER_THREAD * max(threads, setup.workers)

    def submit(self, ticket: int, task: bytes) -> None:
        self._attempt(ticket, task, 1)

    def collect(self) -> Sequence[tuple[int, bytes | Stopped]]:
        try:
            future = self._finished.get(timeout=1)
        except queue.Empty:
            self._threads()
            return []
        self._staffed_at = monotonic()
        ticket, task, attempts = self._tasks.pop(future)
        try:
            # A result is lost with the worker that holds it, and its future then calls back at
            # once for ever. A new one waits, as any other, until there is a worker.
            outcome = future.result(timeout=0.1 if future.status == "lost" else _FETCH_SECONDS)
        except (TimeoutError, distributed.KilledWorker) as error:
            # Readers run in processes of their own, so the task is not the likely cause.
            if attempts == _MOST_ATTEMPTS:
                raise ScannerError("Dask's workers keep dying; see their logs") from error
            self._attempt(ticket, task, attempts + 1)
            return []
        except Exception as error:
            if self._client.status != "running":
                raise ScannerError("lost the Dask scheduler; the next run continues") from error
            raise ScannerError(f"the Dask cluster failed: {reason(error)}") from error
        if isinstance(outcome, worker.Stranger):
            self._attempt(ticket, task, attempts, outcome.address)
            return []
        if isinstance(outcome, str):
            raise ScannerError(outcome)
        return [(ticket, outcome)]

    def close(self) -> None:
        self._held.close()

    def _connect(self, workers: int) -> None:
        # The client logs tracebacks for the failures that are reported here in words.
        logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
        target: Any = _address_in(self._file) if self._file else self._address
        if not target:
            # As it closes, a cluster logs tracebacks for the connections that it drops.
            if logging.root.level >= logging.WARNING:
                logging.getLogger("distributed").setLevel(logging.CRITICAL)
            target = distributed.LocalCluster(  # type: ignore[no-untyped-call]
                n_workers=workers,
                threads_per_worker=1,
                host="127.0.0.1",
                dashboard_address="127.0.0.1:0",
                scheduler_kwargs={"dashboard": False},
                worker_dashboard_address="127.0.0.1:0",
                # Without certificates, any user of this machine could run code in the workers.
                security=True,
                silence_logs=logging.CRITICAL,
            )
            self._held.enter_context(target)
        timeout = min(max(self._wait, _SHORTEST_CONNECT), _LONGEST_CONNECT)
        try:
            if isinstance(target, str):
                _check_address(target)
            self._client = distributed.Client(  # type: ignore[no-untyped-call]
                target, timeout=timeout, set_as_default=False
            )
        except (OSError, ValueError) as error:
            raise ConfigError(
                f"cannot reach the Dask scheduler {target}: {reason(error)}"
            ) from error
        self._held.callback(self._client.close)

    def _threads(self) -> int:
        """Count the workers' threads, and fail if there have been none for too long."""
        try:
            threads: int = sum(self._client.nthreads().values())
        except (OSError, RuntimeError) as error:
            raise ScannerError(f"lost the Dask scheduler: {reason(error)}") from error
        if threads:
            self._staffed_at = monotonic()
        elif monotonic() - self._staffed_at > self._wait:
            raise ScannerError(f"the Dask cluster has had no worker for {self._wait:g} s")
        return threads

    def _check_workers(self) -> None:
        answers = self._client.run(worker.check, self._run, on_error="return")
        problems = {
            address: [f"it cannot run Scanner: {reason(answer)}"]
            if isinstance(answer, Exception)
            else answer
            for address, answer in sorted(answers.items())
            # One that has just died gets no work.
            if answer and not isinstance(answer, OSError)
        }
        if problems:
            raise ConfigError(*(worker.unfit(*each) for each in problems.items()))

    def _attempt(self, ticket: int, task: bytes, attempts: int, stranger: str = "") -> None:
        run = self._run if stranger else self._run.id
        place = {"workers": [stranger], "allow_other_workers": True} if stranger else {}
        future = self._client.submit(worker.perform, run, task, pure=False, **place)
        self._tasks[future] = ticket, task, attempts
        future.add_done_callback(self._finished.put)

    def _end_run(self) -> None:
        # Out of reach, workers end the run's processes themselves once they are idle.
        with suppress(Exception):  # A closed client raises a bare one.
            self._client.cancel(list(self._tasks))
            self._client.run(worker.end, self._run.id, on_error="ignore")


def _address_in(file: Path) -> str:
    try:
        return str(json.loads(file.read_bytes())["address"])
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise ConfigError(f"no address in the scheduler file {file}: {reason(error)}") from error


def _check_address(address: str) -> None:
    """A client that fails for these causes holds up the exit, and then prints a traceback."""
    get_address_host(address)
    security: Any = distributed.Security()  # type: ignore[no-untyped-call]
    if address.startswith("tls:") and not security.get_connection_args("client")["ssl_context"]:
        raise ValueError("TLS needs certificates under `distributed.comm.tls` in Dask's config")

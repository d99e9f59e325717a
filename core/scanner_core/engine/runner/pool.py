"""The local executor: worker processes, each watched so that a hang or crash has a name.

Ready-made pools lose or time out a whole task, and cannot say which asset and step was at
fault. Here a worker keeps its position in shared memory. Tasks and results also pass through
shared files, with only their lengths on the socket, so neither side waits for the other.
"""

import os
import select
import shutil
import signal
import socket
import sys
import tempfile
import time
from collections import deque
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import attrs

from scanner_core.api.errors import ScannerError
from scanner_core.api.executors import Executor, Setup, Stopped
from scanner_core.api.plugin import hookimpl
from scanner_core.engine.runner.worker import (
    MESSAGE,
    SLOTS,
    put,
    scratch_file,
    serve,
    shared_position,
)

_SETUP = -1
_START_SECONDS = 120
_MOST_FAILED_STARTS = 10
_LONGEST_WAIT = 1.0


class _Process:
    def __init__(self, setup: Setup) -> None:
        self.channel, theirs = socket.socketpair()
        self.files = [scratch_file() for _ in range(SLOTS + 1)]
        self.position = shared_position(self.files[0])
        self._copies = os.path.join(tempfile.gettempdir(), f"scanner-{os.urandom(8).hex()}")
        self.tasks: deque[tuple[int, bytes]] = deque()
        self._sent = 0
        self._last_position = b""
        self._stuck_for = 0.0
        with theirs:
            self._start(self._copies, os.getpid(), theirs.fileno(), *self.files)
        self.send(_SETUP, setup.payload)

    def _start(self, *arguments: Any) -> None:
        self._program = None
        # A fork spares the imports, but is safe only with no other thread, of Python or a library.
        if sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1:
            self.pid = os.fork()
            if self.pid == 0:
                try:
                    self.channel.close()
                    serve(*arguments)
                finally:
                    os._exit(1)
            return
        import subprocess

        code = f"import sys; sys.path[:] = {sys.path}; from {serve.__module__} import serve; "
        command = [sys.executable, "-c", f"{code}serve{arguments}"]
        # Dask sets this, and HDF5 would then get and return its buffers anew for every file.
        environment = {k: v for k, v in os.environ.items() if k != "MALLOC_TRIM_THRESHOLD_"}
        self._program = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, pass_fds=arguments[2:], env=environment
        )
        self.pid = self._program.pid

    def send(self, ticket: int, task: bytes) -> None:
        if not self.tasks:
            self._stuck_for = 0.0
        slot, self._sent = self._sent % SLOTS, self._sent + 1
        self.tasks.append((ticket, task))
        with suppress(ConnectionError):  # `receive` finds that it has died.
            self.channel.sendall(MESSAGE.pack(slot, put(self.files[slot + 1], task)))

    def receive(self) -> tuple[int, bytes] | None:
        """Return the oldest task's result, or None if the process has died."""
        try:
            message = self.channel.recv(MESSAGE.size, socket.MSG_WAITALL)
        except ConnectionError:
            return None
        if not message:
            return None
        slot, size = MESSAGE.unpack(message)
        data = os.pread(self.files[slot + 1], abs(size), 0)
        if size < 0:
            raise ScannerError(f"a worker failed: {data.decode()}")
        self._stuck_for = 0.0
        return self.tasks.popleft()[0], data

    def is_stuck(self, elapsed: float, timeout: float) -> bool:
        if bytes(self.position) != self._last_position or not self.tasks:
            self._last_position, self._stuck_for = bytes(self.position), 0.0
            return False
        self._stuck_for += elapsed
        return self._stuck_for > (_START_SECONDS if self.tasks[0][0] == _SETUP else timeout)

    def end(self) -> str:
        """Kill the process and its programs, and return how it ended."""
        for kill in (os.killpg, os.kill):
            with suppress(ProcessLookupError, PermissionError):
                kill(self.pid, signal.SIGKILL)
        if self._program:
            code = self._program.wait()
        else:
            code = os.waitstatus_to_exitcode(os.waitpid(self.pid, 0)[1])
        shutil.rmtree(self._copies, ignore_errors=True)
        self.channel.close()
        for file in self.files:
            os.close(file)
        return f"signal {-code} ({signal.strsignal(-code)})" if code < 0 else f"status {code}"


@attrs.define
class LocalExecutor(Executor):
    """Runs workers as processes on this machine."""

    hooks_version = 1
    result_version = 1

    _setup: Setup = attrs.field(init=False)
    _processes: list[_Process] = attrs.field(init=False, factory=list)
    _waiting: deque[tuple[int, bytes]] = attrs.field(init=False, factory=deque)
    _failed_starts: int = attrs.field(init=False, default=0)
    _looked_at: float = attrs.field(init=False, factory=time.monotonic)

    @hookimpl
    def start(self, setup: Setup) -> int:
        self._setup = setup
        return setup.workers * SLOTS

    @hookimpl
    def submit(self, ticket: int, task: bytes) -> None:
        self._waiting.append((ticket, task))
        self._hand_out()

    @hookimpl
    def collect(self) -> Sequence[tuple[int, bytes | Stopped]]:
        timeout, poller = self._setup.timeout, select.poll()
        for process in self._processes:
            poller.register(process.channel, select.POLLIN)
        wait = min(timeout / 4, _LONGEST_WAIT)
        ready = dict(poller.poll(1000 * wait))
        # A longer gap means that the run was suspended or busy, and is not held against a worker.
        now = time.monotonic()
        elapsed, self._looked_at = min(now - self._looked_at, 1.1 * wait), now
        done: list[tuple[int, bytes | Stopped]] = []
        for process in list(self._processes):
            if process.channel.fileno() not in ready:
                if process.is_stuck(elapsed, timeout):
                    done += self._replace(process, timed_out=True)
            elif (result := process.receive()) is None:
                done += self._replace(process, timed_out=False)
            elif result[0] == _SETUP:
                self._failed_starts = 0
            else:
                done.append(result)
        self._hand_out()
        return done

    @hookimpl
    def close(self) -> None:
        self._waiting.clear()
        while self._processes:
            self._processes.pop().end()

    def _hand_out(self) -> None:
        while self._waiting:
            process = min(self._processes, key=lambda each: len(each.tasks), default=None)
            if process is None or (process.tasks and len(self._processes) < self._setup.workers):
                self._processes.append(process := _Process(self._setup))
            if len(process.tasks) == SLOTS:
                return
            process.send(*self._waiting.popleft())

    def _replace(self, process: _Process, timed_out: bool) -> list[tuple[int, bytes | Stopped]]:
        self._processes.remove(process)
        ending = process.end()
        if not process.tasks:
            return []
        ticket, _ = process.tasks.popleft()
        self._waiting.extendleft(reversed(process.tasks))
        if ticket == _SETUP:
            self._failed_starts += 1
            if self._failed_starts > _MOST_FAILED_STARTS:
                raise ScannerError(f"workers do not start: the last ended with {ending}")
            return []
        why = f"ended its process with {ending}"
        if timed_out:
            why = f"timed out after {self._setup.timeout:g} s"
        return [(ticket, Stopped(process.position.job, process.position.step, why, timed_out))]

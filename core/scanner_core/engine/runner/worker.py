"""A worker process: takes tasks from its coordinator, and never outlives it."""

import ctypes
import gc
import mmap
import os
import pickle
import signal
import socket
import struct
import sys
import tempfile

from scanner_core.api.redaction import keep_secret, known_secrets
from scanner_core.engine.runner.batch import BatchProcessor
from scanner_core.engine.runner.listing import PartLister
from scanner_core.engine.runner.tasks import ListTask, decode_task, encode
from scanner_core.engine.workflow.asset import COPIES_VARIABLE
from scanner_core.engine.workflow.failures import reason_and_line, show_tracebacks, shows_tracebacks
from scanner_core.engine.workflow.position import RECORD, Position
from scanner_core.engine.workflow.source import Source

MESSAGE = struct.Struct("qq")
"""A slot's number, and the length of what it holds: negative for an error's text."""
SLOTS = 3
_PR_SET_PDEATHSIG = 1


def scratch_file() -> int:
    """Return the descriptor of a file with no name, in memory where the system allows."""
    if sys.platform == "linux":
        descriptor = os.memfd_create("scanner")
    else:
        with tempfile.TemporaryFile() as file:
            descriptor = os.dup(file.fileno())
    os.ftruncate(descriptor, ctypes.sizeof(Position))
    return descriptor


def shared_position(descriptor: int) -> Position:
    return Position.from_buffer(mmap.mmap(descriptor, ctypes.sizeof(Position)))


def put(slot: int, data: bytes) -> int:
    with open(slot, "wb", closefd=False) as file:
        file.seek(0)
        return file.write(data)


def payload(sources: list[Source], workers: int) -> bytes:
    """Return what `serve` takes before its first task."""
    return pickle.dumps((sources, workers, known_secrets(), shows_tracebacks()))


def serve(copies: str, parent: int, line: int, position_file: int, *slots: int) -> None:
    """Take the setup, then answer tasks until the coordinator closes the line."""
    gc.freeze()  # After a fork, collecting an SQLite connection would close the parent's files.
    _tie_to(parent)
    # There is a worker for each core already, and NumPy's threads would spin as it is imported.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    os.environ[COPIES_VARIABLE] = copies
    position, channel = shared_position(position_file), socket.socket(fileno=line)
    sources = None
    while message := channel.recv(MESSAGE.size, socket.MSG_WAITALL):
        number, size = MESSAGE.unpack(message)
        data = os.pread(slots[number], size, 0)
        position.move(RECORD, 0)
        try:
            if sources is None:
                sources, workers, secrets, is_debugging = pickle.loads(data)
                for source in sources:
                    source.start_in_worker(workers)
                listers = [PartLister(source, position) for source in sources]
                show_tracebacks(is_debugging)
                keep_secret(secrets)
                # A batch makes many containers and no cycles.
                gc.freeze()
                gc.set_threshold(100_000)
                size = 0
            else:
                size = put(slots[number], _answer(sources, listers, data, position))
        except Exception as error:
            size = -put(slots[number], reason_and_line(error).encode())
        channel.sendall(MESSAGE.pack(number, size))


def _answer(
    sources: list[Source], listers: list[PartLister], message: bytes, position: Position
) -> bytes:
    task = decode_task(message)
    if archives := sources[task.source].archives:
        archives.begin_task()
    if isinstance(task, ListTask):
        return encode(listers[task.source].run(task))
    return encode(BatchProcessor(sources[task.source], task, position).run())


def _tie_to(parent: int) -> None:
    # Its own group keeps Ctrl-C for the coordinator, and lets a kill reach the worker's programs.
    os.setpgid(0, 0)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # Standard output is for records, whatever a plugin or its library prints.
    os.dup2(2, 1)
    sys.stdout = sys.stderr = open(2, "w", buffering=1, errors="replace", closefd=False)  # noqa: SIM115
    if sys.platform == "linux":
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    if os.getppid() != parent:
        os._exit(1)

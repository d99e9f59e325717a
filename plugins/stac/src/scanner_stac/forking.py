"""Calls a function on several cores, where that is safe."""

import gc
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any

from scanner_core import ScannerError, reason

_MOST_PROCESSES = 3
"""The one process that reads the catalog and writes the file keeps no more than these busy."""


@contextmanager
def forked_map(function: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Iterator[Any]]:
    """Provide the results in order. The function must not use the catalog.

    Enter it before importing a library that starts threads: with those a fork is not safe, and
    all the work stays in this process. The standard pools pass results through threads, which
    wait for the interpreter's lock at every read.
    """
    is_safe = sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
    if not is_safe or len(os.sched_getaffinity(0)) < 2:
        yield map(function, tasks)
        return
    import multiprocessing

    context, connections = multiprocessing.get_context("fork"), list[Any]()
    with ExitStack() as stack:
        for _ in range(_MOST_PROCESSES):
            ours, theirs = context.Pipe()
            connections.append(ours)
            process = context.Process(target=_serve, args=(function, theirs, connections))
            process.start()
            theirs.close()
            stack.callback(process.join)
            stack.callback(ours.close)
        yield _results(tasks, connections)


def _results(tasks: Iterable[Any], idle: list[Any]) -> Iterator[Any]:
    """Each process has one task at a time, so neither side can block the other's write."""
    busy = deque[Any]()
    for task in tasks:
        ready = [] if idle else [_receive(busy[0])]
        busy.append(idle.pop() if idle else busy.popleft())
        busy[-1].send(task)
        yield from ready
    yield from map(_receive, busy)


def _receive(connection: Any) -> Any:
    try:
        result = connection.recv()
    except (EOFError, ConnectionError):
        raise ScannerError("a process that converts items was killed") from None
    if isinstance(result, ScannerError):
        raise result
    return result


def _serve(function: Callable[[Any], Any], connection: Any, inherited: list[Any]) -> None:
    """It ends when the parent closes its end, or dies."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.freeze()  # Collecting an SQLite connection would close the parent's files.
    for each in inherited:
        each.close()
    with suppress(EOFError, ConnectionError):
        while True:
            task = connection.recv()
            try:
                result = function(task)
            except Exception as error:
                result = ScannerError(reason(error))
            connection.send(result)

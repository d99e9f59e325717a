"""Calls a function on several cores, where that is safe."""

import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any

_MOST_PROCESSES = 3
"""The one process that reads the catalog and writes the file keeps no more than these busy."""
_function: Callable[[Any], Any]


@contextmanager
def forked_map(function: Callable[[Any], Any], tasks: Iterable[Any]) -> Iterator[Iterator[Any]]:
    """Provide the results in order. The function must not use the catalog.

    Enter it before importing a library that starts threads: with those a fork is not safe, and
    all the work stays in this process.
    """
    is_safe = sys.platform == "linux" and len(os.listdir("/proc/self/task")) == 1
    if not is_safe or (count := min(len(os.sched_getaffinity(0)), _MOST_PROCESSES)) < 2:
        yield map(function, tasks)
        return
    import multiprocessing
    from concurrent.futures import ProcessPoolExecutor

    def results() -> Iterator[Any]:
        waiting = deque[Any]()
        for task in tasks:
            waiting.append(pool.submit(_call, task))
            if len(waiting) > 4 * count:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()

    pool = ProcessPoolExecutor(count, multiprocessing.get_context("fork"), _start, (function,))
    try:
        pool.submit(int)  # The first task makes it fork.
        yield results()
    finally:
        pool.shutdown(cancel_futures=True)


def _start(function: Callable[[Any], Any]) -> None:
    global _function
    _function = function
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    import multiprocessing

    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(task: Any) -> Any:
    return _function(task)

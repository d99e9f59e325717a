"""File locks, which the system frees however their holder ends."""

import fcntl
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_held: set[int] = set()


@contextmanager
def locked(path: Path, operation: int) -> Iterator[None]:
    """With `LOCK_NB` in the operation, raise BlockingIOError if another holds the lock."""
    descriptor = os.open(path, os.O_RDONLY | os.O_CREAT, 0o666)
    _held.add(descriptor)
    try:
        fcntl.flock(descriptor, operation)
        yield
    finally:
        _held.discard(descriptor)
        fcntl.flock(descriptor, fcntl.LOCK_UN)
        os.close(descriptor)


def _close_inherited() -> None:
    """A forked worker must not keep a lock alive after its coordinator was killed."""
    while _held:
        os.close(_held.pop())


os.register_at_fork(after_in_child=_close_inherited)

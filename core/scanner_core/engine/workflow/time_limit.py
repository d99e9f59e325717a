"""Interrupts a call that computes for too long, such as a regex that never ends."""

import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

_TICK = 0.1


class TimeLimit:
    """Counts CPU time, so a run that is suspended uses none. Only the main thread is limited."""

    def __init__(self, seconds: float, on_tick: Callable[[], None] | None = None) -> None:
        self._seconds, self._on_tick = seconds, on_tick
        self.used = 0.0
        """Set it to 0 before each call."""

    @contextmanager
    def enforced(self) -> Iterator[None]:
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        previous = signal.signal(signal.SIGVTALRM, self._tick)
        signal.setitimer(signal.ITIMER_VIRTUAL, _TICK, _TICK)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_VIRTUAL, 0)
            signal.signal(signal.SIGVTALRM, previous)

    def _tick(self, *_: object) -> None:
        if self._on_tick:
            self._on_tick()
        self.used += _TICK
        if self.used > self._seconds + _TICK:
            self.used = 0.0
            raise TimeoutError(f"timed out after {self._seconds:g} s")

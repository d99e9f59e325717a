"""For outputs whose destination others use too: it can be busy, or hold their records."""

import random
import time
from collections.abc import Callable
from typing import TypeVar

from scanner_core import PassingError, ScannerError

T = TypeVar("T")

PASSING_STATUSES = frozenset((408, 429, 502, 503, 504))
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0


def patiently(attempt: Callable[[], T], patience: float) -> T:
    """Call again after a PassingError, with growing pauses, for `patience` seconds."""
    pause, deadline = _FIRST_PAUSE, None
    while True:
        try:
            return attempt()
        except PassingError as error:
            deadline = deadline or time.monotonic() + patience
            if (left := deadline - time.monotonic()) <= 0:
                raise PassingError(f"{error}. The next run sends what is left.") from error
        time.sleep(min(left, pause * random.uniform(1, 1.5)))
        pause = min(2 * pause, _LONGEST_PAUSE)


def written_by_another(what: str) -> ScannerError:
    """Give the refusal to overwrite what this catalog did not write."""
    return ScannerError(
        f"{what} is there already, and this catalog did not write it, so nothing was sent. "
        "Have the configs share one `catalog:`, or pass --take-over to overwrite it."
    )

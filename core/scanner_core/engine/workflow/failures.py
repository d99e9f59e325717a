"""Why an asset failed, and the exceptions that have a meaning of their own in the engine."""

import traceback
from typing import Literal

import msgspec

from scanner_core.api.errors import TransientError, is_transient, reason_and_line
from scanner_core.api.redaction import redact

_shows_tracebacks = False


class Failure(msgspec.Struct, array_like=True, frozen=True):
    step: str
    reason: str
    kind: Literal["lasting", "transient", "no_bytes", "broken_plugin"] = "lasting"


class NoBytes(TransientError):
    """A rerun needs bytes that are not available."""


class BrokenPlugin(TransientError):
    """A plugin that the asset needs cannot be loaded."""


class Offline(TransientError):
    """A step wants to open an asset that is on tape. The step is skipped."""


def show_tracebacks(is_on: bool) -> None:
    """Have the traceback of each failure written to standard error, as `--debug` does."""
    global _shows_tracebacks
    _shows_tracebacks = is_on


def shows_tracebacks() -> bool:
    return _shows_tracebacks


def traceback_of(error: BaseException) -> str:
    return redact("".join(traceback.format_exception(error)))


def failure_of(step: str, error: BaseException) -> Failure:
    if isinstance(error, NoBytes):
        return Failure(step, reason_and_line(error), "no_bytes")
    if isinstance(error, BrokenPlugin):
        return Failure(step, reason_and_line(error), "broken_plugin")
    return Failure(step, reason_and_line(error), "transient" if is_transient(error) else "lasting")

"""Why an asset failed, and the exceptions that have a meaning of their own in the engine."""

import errno
import traceback
from typing import Literal

import msgspec

from scanner_core.api.errors import ScannerError, TransientError, reason
from scanner_core.api.redaction import redact

_CALLERS = ("scanner_core", "pluggy", "contextlib")
"""The packages whose frames come before those of a plugin."""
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


def is_transient(error: BaseException) -> bool:
    """Return whether the storage or network is at fault, and not the content."""
    if isinstance(error, TransientError | TimeoutError | ConnectionError | PermissionError):
        return True
    # Format libraries raise OSError for corrupt files too: with no errno, a negative
    # one of their own, or that of a seek to a nonsense offset.
    if isinstance(error, OSError) and error.errno is not None:
        return error.errno > 0 and error.errno not in (errno.EINVAL, errno.EISDIR)
    return False


def reason_and_line(error: BaseException) -> str:
    """Return `reason`, and the plugin's file and line if the exception looks like a bug."""
    if isinstance(error, ScannerError | OSError):
        return reason(error)
    frames = [
        (frame.f_globals.get("__name__", "").partition(".")[0], frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    plugin = next((package for package, _, _ in frames if package not in _CALLERS), None)
    if plugin is None:
        return reason(error)
    last_statement = traceback.extract_tb(error.__traceback__, -1)[0].line or ""
    if isinstance(error, ValueError) and last_statement.startswith("raise"):
        return reason(error)
    _, file, line = [frame for frame in frames if frame[0] == plugin][-1]
    return f"{reason(error)} (at {file}:{line})"


def failure_of(step: str, error: BaseException) -> Failure:
    if isinstance(error, NoBytes):
        return Failure(step, reason_and_line(error), "no_bytes")
    if isinstance(error, BrokenPlugin):
        return Failure(step, reason_and_line(error), "broken_plugin")
    return Failure(step, reason_and_line(error), "transient" if is_transient(error) else "lasting")

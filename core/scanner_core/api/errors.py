"""Scanner's exceptions, and the message for any exception."""

import difflib
import errno
import traceback
from collections.abc import Iterable

from scanner_core.api.redaction import redact


class ScannerError(Exception):
    """A failure whose message is all that the user needs."""


class ConfigError(ScannerError):
    """Bad config or usage, found before anything changed. `args` has a message for each mistake."""

    def __str__(self) -> str:
        return "\n".join(map(str, self.args))


class TransientError(ScannerError):
    """An error that may be gone next time, so an asset keeps its last good record."""


class Drop(Exception):
    """Raised by an extraction method to leave an asset out."""


def is_transient(error: BaseException) -> bool:
    """Return whether the storage or network is at fault, and not the content."""
    if isinstance(error, TransientError | TimeoutError | ConnectionError | PermissionError):
        return True
    # Format libraries raise OSError for corrupt files too: with no errno, a negative
    # one of their own, or that of a seek to a nonsense offset.
    if isinstance(error, OSError) and error.errno is not None:
        return error.errno > 0 and error.errno not in (errno.EINVAL, errno.EISDIR)
    return False


def reason(error: BaseException) -> str:
    """Return a message for an exception, with secrets removed."""
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    elif isinstance(error, ScannerError | ValueError) and str(error):
        text = str(error)
    else:
        text = f"{type(error).__name__}: {error}"
    return redact(text).encode(errors="backslashreplace").decode()


def reason_and_line(error: BaseException) -> str:
    """Return `reason`, and the plugin's file and line if the exception looks like a bug."""
    if isinstance(error, ScannerError | OSError):
        return reason(error)
    frames = [
        (frame.f_globals.get("__name__", "").partition(".")[0], frame.f_code.co_filename, line)
        for frame, line in traceback.walk_tb(error.__traceback__)
    ]
    plugin = next((package for package, _, _ in frames if package != "scanner_core"), None)
    if plugin is None:
        return reason(error)
    last_statement = traceback.extract_tb(error.__traceback__, -1)[0].line or ""
    if isinstance(error, ValueError) and last_statement.startswith("raise"):
        return reason(error)
    _, file, line = [frame for frame in frames if frame[0] == plugin][-1]
    return f"{reason(error)} (at {file}:{line})"


def nearest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests what a misspelt name was meant to be."""
    names = sorted(known)
    if close := difflib.get_close_matches(name.lower(), names, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(names)}." if names else "There are none to choose from."

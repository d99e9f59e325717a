"""The exceptions of Scanner, and the words for any exception."""

import difflib
import errno
from collections.abc import Iterable

from scanner_core.redaction import redact


class ScannerError(Exception):
    """A failure whose message is all that the user needs."""


class ConfigError(ScannerError):
    """Bad config or usage, found before anything changed. Holds one message for each mistake."""

    def __str__(self) -> str:
        return "\n".join(map(str, self.args))


class PassingError(ScannerError):
    """A fault that may be gone next time, so an asset keeps its last good record."""


class Drop(Exception):
    """Raised by an extraction method to leave an asset out."""


def is_passing(error: BaseException) -> bool:
    """Tell a fault of the storage or network from a fault of the content."""
    if isinstance(error, PassingError | TimeoutError | ConnectionError | PermissionError):
        return True
    # Format libraries raise OSError for corrupt files too: with no errno, a negative
    # one of their own, or that of a seek to a nonsense offset.
    if isinstance(error, OSError) and error.errno is not None:
        return error.errno > 0 and error.errno not in (errno.EINVAL, errno.EISDIR)
    return False


def reason(error: BaseException) -> str:
    """Say what went wrong, without secrets."""
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    elif isinstance(error, ScannerError | ValueError) and str(error):
        text = str(error)
    else:
        text = f"{type(error).__name__}: {error}"
    return redact(text).encode(errors="backslashreplace").decode()


def nearest(name: str, known: Iterable[str]) -> str:
    """Give a sentence that suggests what a misspelt name was meant to be."""
    names = sorted(known)
    if close := difflib.get_close_matches(name.lower(), names, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(names)}." if names else "There are none to choose from."

"""Scanner's exceptions, and the message for any exception."""

import difflib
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


def reason(error: BaseException) -> str:
    """Return a message for an exception, with secrets removed."""
    if isinstance(error, OSError) and error.strerror:
        text = f"{error.strerror}: {error.filename}" if error.filename else error.strerror
    elif isinstance(error, ScannerError | ValueError) and str(error):
        text = str(error)
    else:
        text = f"{type(error).__name__}: {error}"
    return redact(text).encode(errors="backslashreplace").decode()


def nearest(name: str, known: Iterable[str]) -> str:
    """Return a sentence that suggests what a misspelt name was meant to be."""
    names = sorted(known)
    if close := difflib.get_close_matches(name.lower(), names, n=1):
        return f"Did you mean '{close[0]}'?"
    return f"Choose from: {', '.join(names)}." if names else "There are none to choose from."

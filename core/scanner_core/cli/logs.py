"""Logging, as a config's `logging` section sets it."""

import logging
import warnings
from typing import Any

from scanner_core.api.errors import ConfigError
from scanner_core.api.redaction import redact


class _Redacting(logging.Formatter):
    def format(self, record: logging.LogRecord) -> str:
        return redact(super().format(record))


def start_logging(settings: dict[str, Any]) -> None:
    """Send this process's logs where `Config.logging` says, with secrets redacted."""
    # A library's warning may quote a URL, and its file and source line mean nothing to a user.
    warnings.showwarning = lambda message, *_, **__: logging.getLogger("warning").warning(message)
    try:
        logging.basicConfig(level=settings.get("level"), filename=settings.get("filename"))
        layout = settings.get("format") or "%(levelname)s %(name)s: %(message)s"
        for handler in logging.root.handlers:
            handler.setLevel(logging.root.level)  # Some libraries set a lower one of their own.
            handler.setFormatter(_Redacting(layout, settings.get("datefmt")))
    except (ValueError, OSError) as error:
        raise ConfigError(f"logging: {error}") from error

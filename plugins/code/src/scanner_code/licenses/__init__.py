"""Finds licences in text, by ScanCode's rules: sample tags, notices and full texts."""

from importlib import import_module
from pathlib import Path

DATA_PACKAGE = "scanner_code_rules"


def data_file(name: str) -> Path:
    """Return a file of the compiled rules."""
    return Path(import_module(DATA_PACKAGE).__path__[0], name)


def data_version() -> str:
    return f"licensedcode-data {data_file('version.txt').read_text()}"

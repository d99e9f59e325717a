"""Workflows that ship as ordinary descriptions. Each name here is an entry point."""

from pathlib import Path


def __getattr__(name: str) -> Path:
    if (path := Path(__file__).with_name(f"{name}.yml")).is_file():
        return path
    raise AttributeError(name)

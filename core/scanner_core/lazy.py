"""Names that a package loads on first use, so that commands which only read start quickly."""

from collections.abc import Callable
from importlib import import_module
from typing import Any


def late_names(modules: dict[str, str]) -> Callable[[str], Any]:
    """Give a package's `__getattr__`, from the module in the core that holds each name."""

    def load(name: str) -> Any:
        if name not in modules:
            raise AttributeError(name)
        return getattr(import_module(f"scanner_core.{modules[name]}"), name)

    return load

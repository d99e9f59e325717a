"""Names that a package imports on first use, so that commands which only read start quickly."""

import re
from collections.abc import Callable
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

_INDENTED_IMPORT = re.compile(r"^    from (\S+) import (\([^)]*\)|.*)", re.MULTILINE)


def lazy_names(file: str) -> Callable[[str], Any]:
    """Return a package's `__getattr__`, for the names that it imports under `if TYPE_CHECKING`."""

    @cache
    def modules() -> dict[str, str]:
        imports = _INDENTED_IMPORT.findall(Path(file).read_text("utf-8"))
        return {name: module for module, names in imports for name in re.findall(r"\w+", names)}

    def load(name: str) -> Any:
        if name not in modules():
            raise AttributeError(name)
        return getattr(import_module(modules()[name]), name)

    return load

"""The versions of plugins, which decide when their cached results expire."""

import hashlib
import inspect
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

from scanner_core.api.ids import digest
from scanner_core.engine import registry


@cache
def results_version(kind: str, name: str) -> str:
    """Return a digest of a plugin's declared result version, or else of its code."""
    plugin = registry.load_plugin(kind, name)
    if (declared := declared_version(plugin)) is None:
        return code_version(kind, name)
    return digest(declared, _library_versions(plugin))


def declared_version(plugin: Any) -> int | None:
    """Return `result_version`, unless it is inherited from a class of another package."""
    for cls in getattr(plugin, "__mro__", [plugin]):
        if "result_version" in vars(cls):
            return plugin.result_version if package_of(cls) == package_of(plugin) else None
    return None


@cache
def code_version(kind: str, name: str) -> str:
    """Return a digest that changes with a plugin's release, its libraries or its code."""
    plugin = registry.load_plugin(kind, name)
    code = package_digest(package_of(plugin))
    return digest(release_of(kind, name), _library_versions(plugin), code)


def listener_versions(hook: str) -> list[str]:
    """Return the versions of the installed listeners that implement a hook."""
    names = [each.plugin_name for each in getattr(registry.listeners(), hook).get_hookimpls()]
    return [f"{name} {results_version('listener', name)}" for name in names]


def release_of(kind: str, name: str) -> str | None:
    distribution = registry.entry_points(kind, name)[0].dist
    return distribution.version if distribution else None


def package_of(plugin: Any) -> str:
    module: str = plugin.__name__ if inspect.ismodule(plugin) else plugin.__module__
    return module.partition(".")[0]


@cache
def package_digest(name: str) -> str:
    """Return a digest of the files of an imported package or module."""
    module = sys.modules[name]
    files = [file for folder in getattr(module, "__path__", ()) for file in Path(folder).rglob("*")]
    hasher = hashlib.sha256()
    for file in sorted(files) or [Path(inspect.getfile(module))]:
        if file.suffix != ".pyc" and not file.name.startswith(".") and file.is_file():
            size = file.stat().st_size
            hasher.update(file.read_bytes() if size < 1_000_000 else b"%d" % size)
    return hasher.hexdigest()


def _library_versions(plugin: Any) -> list[str]:
    return [metadata.version(library) for library in getattr(plugin, "libraries", ())]

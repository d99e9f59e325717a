"""Finds installed plugins, and loads one only when it is named."""

import hashlib
import inspect
import shlex
import sys
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import attrs
import msgspec
import pluggy
from stevedore.driver import DriverManager

from scanner_core.errors import ConfigError, nearest, reason
from scanner_core.hooks.aggregators import Aggregator
from scanner_core.hooks.executors import Executor
from scanner_core.hooks.extraction import ExtractionMethod
from scanner_core.hooks.indexers import Indexer
from scanner_core.hooks.inputs import Input
from scanner_core.hooks.outputs import Output
from scanner_core.hooks.plugin import HOOKS_VERSION, Plugin
from scanner_core.values.ids import digest

SPECS: dict[str, type[Plugin]] = {
    "input": Input,
    "extraction_method": ExtractionMethod,
    "indexer": Indexer,
    "aggregator": Aggregator,
    "output": Output,
    "executor": Executor,
}
STAGES = tuple(kind for kind in SPECS if kind != "executor")
KINDS = (*SPECS, "command", "workflow")


@attrs.frozen
class Hint:
    """A package that may not be installed, and what it would bring."""

    folder: str
    """Where it is in a checkout."""
    plugins: tuple[str, ...]
    claims: str = ""
    """A pattern for the URIs that its first plugin, an extraction method, can read."""
    needs: tuple[str, ...] = ()
    """The folders of the packages that it depends on."""

    def command(self) -> str:
        """Give the install command. It names the core's path too, as no index has it."""
        text = metadata.distribution("scanner-core").read_text("direct_url.json")
        origin = msgspec.json.decode(text or "{}")
        folders = (*self.needs, self.folder)
        if "vcs_info" in origin:
            url = f"git+{origin['url']}"
            return shlex.join(
                ["pip", "install", url, *(f"{url}#subdirectory={f}" for f in folders)]
            )
        if "dir_info" in origin:
            path = unquote(origin["url"].removeprefix("file://"))
            return shlex.join(["pip", "install", path, *(f"{path}/{f}" for f in folders)])
        return f"pip install . {' '.join(folders)}  (in a checkout of Scanner)"


@cache
def _entry_points() -> dict[str, dict[str, list[metadata.EntryPoint]]]:
    groups: dict[str, dict[str, list[metadata.EntryPoint]]] = {}
    seen = set()
    for distribution in metadata.distributions():
        # Parsing every distribution's entry points would double the start-up time.
        if "[scanner." not in (distribution.read_text("entry_points.txt") or ""):
            continue
        if (name := distribution.name) not in seen:
            seen.add(name)
            for point in distribution.entry_points:
                groups.setdefault(point.group, {}).setdefault(point.name, []).append(point)
    return groups


def installed(kind: str) -> dict[str, list[metadata.EntryPoint]]:
    """Give the entry points of a kind by name. Two for one name clash."""
    return dict(sorted(_entry_points().get(f"scanner.{kind}s", {}).items()))


@cache
def hints() -> list[Hint]:
    return [hint for name in installed("hint") for hint in load("hint", name)]


def hint_for(name: str) -> Hint | None:
    """Give the package that would bring a plugin which is not installed as any kind."""
    if any(name in installed(kind) for kind in KINDS):
        return None
    return next((hint for hint in hints() if name in hint.plugins), None)


class _Driver(DriverManager[Any]):
    def list_entry_points(self) -> list[metadata.EntryPoint]:
        # stevedore's own list comes from a disk cache, which goes stale.
        return [points[0] for points in _entry_points()[self.namespace].values()]


@cache
def load(kind: str, name: str) -> Any:
    """Give what an entry point names, or raise ConfigError with the cause."""
    label = f"{kind.replace('_', ' ')} '{name}'"
    if not (points := installed(kind).get(name)):
        if hint := hint_for(name):
            raise ConfigError(f"the {label} is not installed. Run: {hint.command()}")
        raise ConfigError(f"there is no {label}. {nearest(name, installed(kind))}")
    owners = " and ".join(sorted(point.dist.name for point in points if point.dist))
    if len(points) > 1:
        raise ConfigError(f"the {label} clashes: {owners} both provide it. Uninstall one.")
    try:
        plugin = _Driver(points[0].group, name).driver
        if kind in SPECS:
            check_hooks(plugin, SPECS[kind])
    except (Exception, SystemExit) as error:
        raise ConfigError(f"the {label} of {owners} is broken: {reason(error)}") from error
    return plugin


def check_hooks(plugin: Any, spec: type[Plugin]) -> None:
    """Raise unless a class implements the hooks of its kind, and no others."""
    if (version := getattr(plugin, "hooks_version", HOOKS_VERSION)) != HOOKS_VERSION:
        raise ValueError(f"it is built for version {version} of the hooks, not {HOOKS_VERSION}")
    if not (inspect.isclass(plugin) and issubclass(plugin, spec)):
        raise ValueError(f"it is not a subclass of scanner_core.{spec.__name__}")
    manager = pluggy.PluginManager("scanner")
    manager.add_hookspecs(spec)
    manager.register(plugin)
    manager.check_pending()
    if missing := sorted(getattr(plugin, "__abstractmethods__", ())):
        raise ValueError(f"it lacks the hook {', '.join(missing)}")
    # Hooks are called directly, since a call through pluggy costs more than most steps do.
    for caller in manager.get_hookcallers(plugin) or ():
        if caller.spec and caller.get_hookimpls()[0].argnames != caller.spec.argnames:
            raise ValueError(f"{caller.name} must take ({', '.join(caller.spec.argnames)})")


@cache
def code_version(kind: str, name: str) -> str:
    """Give a digest that changes with a plugin's release, its libraries or an edit to its code."""
    plugin, distribution = load(kind, name), installed(kind)[name][0].dist
    return digest(
        distribution and distribution.version,
        [metadata.version(library) for library in plugin.libraries],
        package_digest(plugin.__module__.partition(".")[0]),
        package_digest("scanner_core.values"),
    )


@cache
def package_digest(name: str) -> str:
    """Give a digest of the files of an imported package or module."""
    module = sys.modules[name]
    files = [file for folder in getattr(module, "__path__", ()) for file in Path(folder).rglob("*")]
    hasher = hashlib.sha256()
    for file in sorted(files) or [Path(inspect.getfile(module))]:
        if file.suffix != ".pyc" and not file.name.startswith(".") and file.is_file():
            size = file.stat().st_size
            hasher.update(file.read_bytes() if size < 1_000_000 else b"%d" % size)
    return hasher.hexdigest()


def claimant(location: str) -> tuple[str, dict[str, Any]]:
    """Give the name and options of the installed input that can read a path or URL."""
    broken = []
    for name in installed("input"):
        try:
            if (options := load("input", name).claim(location)) is not None:
                return name, options
        except ConfigError as error:
            broken.append(str(error))
    scheme = location.partition("://")[0] + "://"
    advice = [f" Run: {hint.command()}" for hint in hints() if scheme in hint.plugins]
    raise ConfigError(f"no installed input can read {location}.{''.join(advice)}", *broken)

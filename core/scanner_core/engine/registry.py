"""Finds installed plugins, and loads one only when it is named."""

import difflib
import inspect
import re
from functools import cache
from importlib import metadata
from typing import Any

import pluggy
from stevedore.driver import DriverManager

from scanner_core.api.aggregators import Aggregator
from scanner_core.api.archives import ArchiveFormat
from scanner_core.api.errors import ConfigError, nearest, reason
from scanner_core.api.executors import Executor
from scanner_core.api.extraction import ExtractionMethod
from scanner_core.api.hooks import Hooks
from scanner_core.api.indexers import Indexer
from scanner_core.api.inputs import Input, Lister
from scanner_core.api.outputs import Output
from scanner_core.api.plugin import HOOKS_VERSION, Plugin
from scanner_core.api.row_steps import RowStep, Streams
from scanner_core.engine.hints import Hint

SPECS: dict[str, type[Plugin]] = {
    "input": Lister,
    "extraction_method": ExtractionMethod,
    "indexer": Indexer,
    "aggregator": Aggregator,
    "output": Output,
    "row_step": RowStep,
    "archive_format": ArchiveFormat,
    "executor": Executor,
}
"""The base class of each kind of plugin that is a class."""
KINDS = (*SPECS, "listener", "command", "workflow")
"""Every kind of plugin. The entry-point group of a kind is `scanner.KINDs`."""


@cache
def _entry_points() -> dict[str, dict[str, list[metadata.EntryPoint]]]:
    groups: dict[str, dict[str, list[metadata.EntryPoint]]] = {}
    seen = set()
    for distribution in metadata.distributions():
        # Parsing every distribution's entry points would double the start-up time.
        if "[scanner." not in (distribution.read_text("entry_points.txt") or ""):
            continue
        if (name := _name_of(distribution)) not in seen:
            seen.add(name)
            for point in distribution.entry_points:
                groups.setdefault(point.group, {}).setdefault(point.name, []).append(point)
    return groups


def installed_plugins(kind: str) -> dict[str, list[metadata.EntryPoint]]:
    """Return the entry points of a kind by name. Two for one name clash."""
    return dict(sorted(_entry_points().get(f"scanner.{kind}s", {}).items()))


def entry_points(kind: str, name: str) -> list[metadata.EntryPoint]:
    """Return the entry points that `NAME` or `DISTRIBUTION:NAME` stands for."""
    wanted, _, name = name.rpartition(":")
    points = _entry_points().get(f"scanner.{kind}s", {}).get(name, [])
    return [each for each in points if not wanted or _normalised(wanted) == distribution_of(each)]


def distribution_of(point: metadata.EntryPoint) -> str:
    return _name_of(point.dist) if point.dist else ""


@cache
def _name_of(distribution: metadata.Distribution) -> str:
    return _normalised(distribution.name)  # Each look at `name` parses the package's metadata.


def qualified_names(kind: str) -> list[str]:
    """Return a name for every plugin of a kind, with its distribution where names clash."""
    return [
        name if len(points) == 1 else f"{distribution_of(point)}:{name}"
        for name, points in installed_plugins(kind).items()
        for point in sorted(points, key=distribution_of)
    ]


@cache
def hints() -> list[Hint]:
    """Return the packages that can be suggested to a user who lacks them."""
    return [hint for name in installed_plugins("hint") for hint in load_plugin("hint", name)]


def hint_for(name: str) -> Hint | None:
    """Return the package that has a plugin, if no plugin of that name is installed."""
    if any(entry_points(kind, name) for kind in KINDS):
        return None
    return next((hint for hint in hints() if name in hint.plugins), None)


@cache
def load_plugin(kind: str, name: str) -> Any:
    """Return an installed plugin's class, or raise ConfigError with the cause."""
    label = f"{kind.replace('_', ' ')} '{name}'"
    if not (points := entry_points(kind, name)):
        raise ConfigError(_why_missing(kind, name, label))
    owners = sorted(map(distribution_of, points))
    if len(points) > 1:
        raise ConfigError(
            f"the {label} clashes: {' and '.join(owners)} both provide it. "
            f"Write {' or '.join(f'{owner}:{name}' for owner in owners)}, or uninstall one."
        )

    class Driver(DriverManager[Any]):
        def list_entry_points(self) -> list[metadata.EntryPoint]:
            return points  # stevedore's own list comes from a disk cache, which goes stale.

    try:
        plugin = Driver(points[0].group, points[0].name).driver
        if (version := getattr(plugin, "hooks_version", 1)) != HOOKS_VERSION:
            raise ValueError(f"it is built for version {version} of the hooks, not {HOOKS_VERSION}")
        if kind in SPECS:
            check_hooks(plugin, SPECS[kind])
        elif kind == "listener":
            check_listener(plugin)
    except (Exception, SystemExit) as error:
        raise ConfigError(f"the {label} of {owners[0]} is broken: {reason(error)}") from error
    return plugin


@cache
def listeners() -> Any:
    """Return the hooks of all installed listeners, as in `listeners().extend_document(...)`."""
    manager = _manager()
    for name in reversed(qualified_names("listener")):  # pluggy calls the last one first.
        manager.register(load_plugin("listener", name), name)
    return manager.hook


def hooks_of(plugin: type) -> dict[str, Any]:
    """Return the specs of the hooks that a plugin's class can implement, by name."""
    specs: list[type] = [*SPECS.values(), Streams]
    return {
        name: hook
        for spec in specs
        if issubclass(plugin, spec)
        for name, hook in inspect.getmembers(Input if spec is Lister else spec)
        if hasattr(hook, "scanner_spec")
    }


def check_hooks(plugin: Any, spec: type[Plugin]) -> None:
    """Raise ValueError unless a class implements the hooks of its kind, and no others."""
    if not (inspect.isclass(plugin) and issubclass(plugin, spec)):
        raise ValueError(f"it is not a subclass of scanner_core.{spec.__name__}")
    hooks = hooks_of(plugin)
    own = {
        name: getattr(plugin, name)
        for cls in plugin.__mro__
        if not cls.__module__.startswith("scanner_core.api")
        for name, member in vars(cls).items()
        if name[0] != "_" and inspect.isfunction(getattr(member, "__func__", member))
    }
    called = {name for cls in plugin.__mro__ for name in _names_used(cls)}
    for name, method in own.items():
        is_marked = hasattr(inspect.getattr_static(plugin, name), "scanner_impl")
        if name in hooks:
            wanted = _parameters(hooks[name])
            if (is_marked or hasattr(method, "scanner_impl")) and _parameters(method) != wanted:
                raise ValueError(f"{name} must take ({', '.join(wanted)})")
        elif is_marked:
            raise ValueError(f"unknown hook '{name}'. {nearest(name, hooks)}")
        elif name not in called:
            for meant in difflib.get_close_matches(name, list(hooks.keys() - own.keys()), 1, 0.8):
                if len(_parameters(method)) == len(_parameters(hooks[meant])):
                    raise ValueError(
                        f"unknown hook '{name}'. Did you mean '{meant}'? If not, name it _{name}"
                    )
    if missing := sorted(getattr(plugin, "__abstractmethods__", ())):
        raise ValueError(f"it lacks the hook {', '.join(missing)}")


def check_listener(module: Any) -> None:
    """Raise ValueError unless a listener has hooks, and each would be called."""
    if inspect.isclass(module):
        raise ValueError("a listener is a module of functions, not a class")
    hooks = [name for name in vars(Hooks) if name[0] != "_"]
    functions = inspect.getmembers(module, inspect.isroutine)
    marked = [name for name, function in functions if hasattr(function, "scanner_impl")]
    for name, _ in functions:
        if name in marked and name not in hooks:
            raise ValueError(f"unknown hook '{name}'. {nearest(name, hooks)}")
        if name in hooks and name not in marked:
            raise ValueError(f"mark '{name}' with @hookimpl")
    if not marked:
        raise ValueError("it has no function that is marked with @hookimpl")
    _manager().register(module)  # This checks the names of the arguments.


def _parameters(method: Any) -> list[str]:
    """Return the names of the required parameters, without `self`."""
    given = inspect.signature(method).parameters.values()
    return [p.name for p in given if p.default is p.empty and p.name not in ("self", "cls")]


def _names_used(cls: type) -> list[str]:
    codes = [getattr(member, "__code__", None) for member in vars(cls).values()]
    return [name for code in codes if code for name in code.co_names]


def _manager() -> pluggy.PluginManager:
    manager = pluggy.PluginManager("scanner")
    manager.add_hookspecs(Hooks)
    return manager


def _why_missing(kind: str, name: str, label: str) -> str:
    if hint := hint_for(name):
        return f"the {label} is not installed. Run: {hint.command()}"
    if entry_points("row_step", name):
        return f"'{name}' is a row step, which works only in a pipeline"
    return f"there is no {label}. {nearest(name, qualified_names(kind))}"


def _normalised(distribution: str) -> str:
    return re.sub(r"[-_.]+", "-", distribution).lower()

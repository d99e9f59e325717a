"""Makes typed objects from nodes, and reports every mistake at once."""

import os
import re
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from difflib import get_close_matches
from pathlib import Path
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin

import attrs
import msgspec

from scanner_core.api.errors import ConfigError, ScannerError, nearest, reason
from scanner_core.api.options import AsTyped, Option, Size, options_of
from scanner_core.api.redaction import keep_secret
from scanner_core.api.templates import FacetTemplate
from scanner_core.engine import registry
from scanner_core.engine.yaml_config.nodes import Node

T = TypeVar("T")

SEQUENCES = (list, tuple, set, frozenset)

_TRUTH = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)
_JSON_SCALAR = re.compile(r"true|false|-?(?:0|[1-9]\d{0,17})(?:\.\d+)?")
_SHELL_VARIABLE = re.compile(r"\$\{?(\w+)")
_SIZE = re.compile(r"(\d+(?:\.\d+)?)\s*(?:([kmgtp])(i)?)?b?", re.IGNORECASE)


class Mistakes:
    """Gathers config errors, and raises them as one when its `with` block ends."""

    def __init__(self) -> None:
        self._messages: list[str] = []

    def __enter__(self) -> "Mistakes":
        return self

    def __exit__(self, kind: object, error: BaseException | None, traceback: object) -> None:
        if isinstance(error, ConfigError):
            self.add(error)
        if self._messages and (error is None or isinstance(error, ConfigError)):
            raise ConfigError(*dict.fromkeys(self._messages)) from error

    def add(self, error: ConfigError) -> None:
        self._messages += error.args

    @contextmanager
    def noted(self) -> Iterator[None]:
        """Record a config error in the block, and continue after it."""
        try:
            yield
        except ConfigError as error:
            self.add(error)


def structure(
    node: Node, cls: type[T], other_keys: Collection[str] = (), outer_keys: Collection[str] = ()
) -> T:
    """Make an attrs class from a mapping. The caller deals with `other_keys`.

    `outer_keys` are those of the mapping around it, which a slip of indentation may bring here.
    """
    declared, options = options_of(cast("Any", cls)), _by_key(cls)
    values: dict[str, Any] = {}
    given: dict[str, str] = {}
    with Mistakes() as mistakes:
        for key, child in node.mapping(next(iter(options), "name")).items():
            with mistakes.noted():
                if (option := options.get(key)) is None:
                    if key in other_keys:
                        continue
                    advice = _place_of(child, options, outer_keys)
                    advice = advice or nearest(key, [*options, *other_keys])
                    raise child.error(f"unknown key. {advice}")
                if given.setdefault(option.name, key) != key:
                    raise child.error(f"means the same as '{given[option.name]}'; keep one")
                if option.secret:
                    keep_secret(convert(child, Any))
                if child.value is not None and _is_section(option.type):
                    values[option.name] = structure(child, option.type, outer_keys=options)
                elif child.value is not None or option.required:
                    values[option.name] = convert(child, option.type)
        for option in declared:
            if option.required and option.name not in given:
                mistakes.add(node.error(f"the key '{option.name}' is missing"))
    try:
        return cls(**values)
    except (ValueError, ScannerError) as error:
        raise node.error(reason(error)) from error


def _by_key(cls: Any) -> dict[str, Option]:
    return {key: each for each in options_of(cls) for key in (each.name, *each.also)}


def _is_section(wanted: Any) -> bool:
    return attrs.has(wanted) and wanted is not Node


def _place_of(node: Node, options: dict[str, Option], outer_keys: Collection[str]) -> str:
    """Say where a key belongs, if it is spelt right but stands at the wrong depth."""
    for option in options.values():
        if _is_section(option.type) and node.key in _by_key(option.type):
            return f"It belongs under '{option.name}'."
    if node.key in outer_keys:
        return "It belongs one level further out."
    if get_close_matches(node.key, options):
        return ""
    if isinstance(node.value, dict) and node.value and node.value.keys() <= options.keys():
        return f"Write '{next(iter(node.value))}' in its place, one level further out."
    if {"name", "inputs"} <= options.keys():
        return f"A method's options belong under 'inputs'. {nearest(node.key, options)}"
    return ""


def salvage(node: Node, cls: type[T], mistakes: Mistakes, outer_keys: Collection[str] = ()) -> T:
    """Like `structure`, but note mistakes and leave their keys out, so that they hide no others."""
    try:
        return structure(node, cls, outer_keys=outer_keys)
    except ConfigError as error:
        mistakes.add(error)
    values, given = {}, node.mapping(next(iter(_by_key(cls)), "name"))
    for option in options_of(cast("Any", cls)):
        for child in (given[key] for key in (option.name, *option.also) if key in given):
            with suppress(ConfigError):
                if _is_section(option.type):
                    values[option.name] = salvage(child, option.type, mistakes, _by_key(cls))
                elif child.value is not None:
                    values[option.name] = convert(child, option.type)
    try:
        return cls(**values)
    except (TypeError, ValueError) as error:  # What is left does not stand alone.
        raise ConfigError from error


def load_named(kind: str, node: Node) -> tuple[str, Any]:
    """Return the name and class of the plugin that a node names, alone or under `name`."""
    named = node if isinstance(node.value, str) else node.mapping().get("name")
    if named is None:
        raise node.error("the key 'name' is missing")
    name = convert(named, str)
    try:
        return name, registry.load_plugin(kind, name)
    except ConfigError as error:
        raise named.error(str(error)) from error


def make_plugin(kind: str, node: Node, other_keys: Collection[str] = ()) -> tuple[str, Any]:
    """Return the name and an instance of a plugin whose options stand beside its name."""
    name, cls = load_named(kind, node)
    options = {} if isinstance(node.value, str) else node.mapping()
    options.pop("name", None)
    return name, structure(node.holding(options), cls, other_keys)


def convert(node: Node, wanted: Any) -> Any:
    """Return a node's value as the type that an option declares."""
    origin, arguments = get_origin(wanted) or wanted, get_args(wanted)
    if wanted is Node:
        return node
    if wanted is Any or wanted == AsTyped:
        return _untyped(node, wanted)
    if origin in (Union, UnionType):
        return _one_of(node, arguments)
    if attrs.has(origin):
        return structure(node, origin)
    if origin is dict:
        children = node.mapping()
        return dict(zip(children, _each(children.values(), (*arguments, Any, Any)[1]), strict=True))
    if node.value is None:
        raise node.error("a value is missing")
    if origin in SEQUENCES:
        members = node.value if isinstance(node.value, list) else [node]
        return origin(_each(members, (*arguments, Any)[0]))
    if not isinstance(node.value, str):
        raise node.error("expected one value; put text that starts with [ or { in quotes")
    try:
        return _scalar(node, wanted)
    except ValueError as error:
        raise node.error(str(error)) from error


def _each(nodes: Collection[Node], wanted: Any) -> list[Any]:
    values = []
    with Mistakes() as mistakes:
        for node in nodes:
            with mistakes.noted():
                values.append(convert(node, wanted))
    return values


def _one_of(node: Node, choices: tuple[Any, ...]) -> Any:
    if node.value is None and NoneType in choices:
        return None

    def shape(choice: Any) -> type:
        origin = get_origin(choice) or choice
        return dict if origin is dict or attrs.has(origin) else list if origin in SEQUENCES else str

    real = [choice for choice in choices if choice is not NoneType]
    *others, last = [each for each in real if isinstance(node.value, shape(each))] or real
    for choice in others:
        try:
            return convert(node, choice)
        except ConfigError:
            continue
    return convert(node, last)


def _untyped(node: Node, wanted: Any) -> Any:
    if isinstance(node.value, dict):
        return {key: _untyped(child, wanted) for key, child in node.value.items()}
    if isinstance(node.value, list):
        return [_untyped(child, wanted) for child in node.value]
    if wanted is Any and node.is_bare and _JSON_SCALAR.fullmatch((node.value or "").lower()):
        return msgspec.json.decode(node.value.lower())
    return node.value


def _scalar(node: Node, wanted: Any) -> Any:
    text: str = node.value
    origin = get_origin(wanted) or wanted
    if wanted is Path:
        if not text.strip():
            raise ValueError("the path is empty")
        start = node.file.parent if node.file else ""
        path = Path(os.path.abspath(os.path.join(start, os.path.expanduser(text))))
        for name in _SHELL_VARIABLE.findall(text) if node.file else ():
            if name in os.environ and not os.path.lexists(path):
                raise ValueError(f"to read the environment, write ${{env.{name}}}")
        return path
    if wanted is FacetTemplate:
        return FacetTemplate(text)
    if wanted is bool:
        if text.lower() not in _TRUTH:
            raise ValueError(f"expected true or false, not '{text}'")
        return _TRUTH[text.lower()]
    if wanted is Size:
        return to_size(text)
    if origin is re.Pattern:
        if "\b" in text:
            raise ValueError(r"in double quotes, \b is a backspace; put a pattern in single quotes")
        try:
            return re.compile(text)
        except (re.error, OverflowError) as error:
            raise ValueError(f"bad regular expression: {error}") from error
    if origin is Literal:
        choices = {str(choice).lower(): choice for choice in get_args(wanted)}
        if text.lower() not in choices:
            raise ValueError(f"'{text}' is not allowed. {nearest(text, choices)}")
        return choices[text.lower()]
    try:
        return msgspec.convert(text, wanted, strict=False)
    except msgspec.ValidationError as error:
        expected = {int: "a whole number", float: "a number"}.get(wanted)
        raise ValueError(f"expected {expected}, not '{text}'" if expected else error) from error


def to_size(text: str) -> int:
    """Return the bytes in a size such as `50GB` or `4MiB`, or raise ValueError."""
    if not (size := _SIZE.fullmatch(text)):
        raise ValueError(f"expected a size such as 50GB, not '{text}'")
    power = " kmgtp".index((size[2] or " ").lower())
    return int(float(size[1]) * (1024 if size[3] else 1000) ** power)

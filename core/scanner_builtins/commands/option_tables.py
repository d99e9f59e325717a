"""A plugin's options as a table, for `plugins show` and the reference pages."""

import re
from collections.abc import Iterator
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import attrs

from scanner_core import FacetTemplate, as_text
from scanner_core.cli import options_of

OPTION_COLUMNS = ("Option", "Type", "Default", "Help")
_DEEPEST = 3
_TYPE_NAMES = {
    str: "text",
    int: "integer",
    float: "number",
    bool: "boolean",
    re.Pattern: "regex",
    FacetTemplate: "template",
}


def option_row(option: dict[str, Any]) -> tuple[str, ...]:
    default = "required" if option["required"] else _shown(option["default"])
    return option["name"], option["type"], default, option["help"]


def option_table(cls: type, prefix: str = "") -> list[dict[str, Any]]:
    """Describe each option, and then the keys inside it under dotted names."""
    rows = []
    for each in options_of(cls):
        sections = list(_sections(each.type))
        rows.append(
            {
                "name": prefix + each.name,
                "type": _type_name(each.type),
                "required": each.required,
                "default": None if sections else each.default,
                "secret": each.secret,
                "help": each.help + "".join(f" Also spelt `{other}`." for other in each.also),
            }
        )
        for section in sections if prefix.count(".") < _DEEPEST else ():
            rows += option_table(section, f"{prefix}{each.name}.")
    return rows


def _sections(wanted: Any) -> Iterator[type]:
    if attrs.has(wanted):
        yield wanted
    elif get_origin(wanted) is not Literal:
        for each in get_args(wanted):
            yield from _sections(each)


def _shown(default: Any) -> str:
    return "" if default in (None, "", [], {}) else as_text(default)


def _type_name(wanted: Any) -> str:
    origin, arguments = get_origin(wanted) or wanted, get_args(wanted)
    if origin is Literal:
        return " or ".join(map(str, arguments))
    if origin in (Union, UnionType):
        return " or ".join(_type_name(each) for each in arguments if each is not NoneType)
    if origin in (Any, Annotated):
        return "any"
    if origin in (list, tuple, set, frozenset, dict):
        inner = _type_name(arguments[origin is dict]) if arguments else "any"
        inner = f"({inner})" if " or " in inner else inner
        return f"{'mapping' if origin is dict else 'list'} of {inner}"
    return "mapping" if attrs.has(origin) else _TYPE_NAMES.get(origin, origin.__name__.lower())

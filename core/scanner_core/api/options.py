"""Options: the fields of a plugin's attrs class, with their help."""

import re
import typing
from collections.abc import Sequence
from functools import cache
from string import Template
from typing import Annotated, Any, NewType

import attrs
import msgspec

from scanner_core.api.plugin import Plugin

Size = NewType("Size", int)
"""A number of bytes, which a config may write as `50GB` or `4MiB`."""

AsTyped = Annotated[Any, "as typed"]
"""Any YAML value with its scalars kept as text, so that `NO` and `1.10` survive."""


def option(
    help: str, default: Any = attrs.NOTHING, *, secret: bool = False, also: Sequence[str] = ()
) -> Any:
    """Declare an option. With no default it is required; `also` lists other spellings."""
    if isinstance(default, list | dict):
        default = attrs.Factory(default.copy)
    metadata = {"help": help, "secret": secret, "also": tuple(also)}
    return attrs.field(default=default, kw_only=True, repr=not secret, metadata=metadata)


@attrs.frozen
class Option:
    """One option of a class, as configs and help see it."""

    name: str
    type: Any
    help: str
    required: bool
    default: Any
    secret: bool
    also: tuple[str, ...]


@cache
def options_of(cls: type) -> list[Option]:
    """Return the options that a class declares."""
    types = typing.get_type_hints(cls, include_extras=True)
    return [
        Option(
            name=field.alias,
            type=types.get(field.name, Any),
            help=field.metadata.get("help", ""),
            required=field.default is attrs.NOTHING,
            default=_default(field.default),
            secret=field.metadata.get("secret", False),
            also=field.metadata.get("also", ()),
        )
        for field in (attrs.fields(cls) if attrs.has(cls) else ())
        if field.init
    ]


def settings(value: Any) -> Any:
    """Return an object's options as JSON values, without the secret ones."""
    if attrs.has(type(value)):
        return {
            field.alias: settings(getattr(value, field.name))
            for field in attrs.fields(type(value))
            if field.init and not field.metadata.get("secret")
        }
    if isinstance(value, dict):
        return {key: settings(each) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [settings(each) for each in value]
    if isinstance(value, set | frozenset):
        return sorted(map(settings, value), key=str)
    if isinstance(value, re.Pattern):
        return value.pattern
    if isinstance(value, Template):
        return value.template
    if isinstance(value, Plugin):  # One with no options need not be an attrs class.
        return {}
    return msgspec.to_builtins(value, enc_hook=str)


def _default(default: Any) -> Any:
    if hasattr(default, "factory"):
        return None if default.takes_self else settings(default.factory())
    return None if default is attrs.NOTHING else settings(default)

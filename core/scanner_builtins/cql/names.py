"""What a name means in a row. As in a search, dots reach inside mappings and lists of them."""

from collections.abc import Mapping
from typing import Any


def value_of(row: Mapping[str, Any], name: str) -> Any:
    """Return the value with this name, or None. A name that passes through a list has a list."""
    if name in row:
        return row[name]
    for at, character in enumerate(name):
        if character == "." and (found := _inside(row.get(name[:at]), name[at + 1 :])) is not None:
            return found
    return None


def _inside(value: Any, name: str) -> Any:
    if isinstance(value, dict):
        return value_of(value, name)
    members: list[Any] = []
    for each in value if isinstance(value, list) else ():
        if (found := _inside(each, name)) is not None:
            members += found if isinstance(found, list) else [found]
    return members or None

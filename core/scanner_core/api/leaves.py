"""The single values in a facet, under the names by which they are searched."""

from collections.abc import Iterator
from typing import Any


def leaves(name: str, value: Any) -> Iterator[tuple[str, Any]]:
    """Yield each value but None. Keys join the name with dots, and a list's members share it."""
    if isinstance(value, dict):
        for key, each in value.items():
            yield from leaves(f"{name}.{key}", each)
    elif isinstance(value, list):
        for each in value:
            yield from leaves(name, each)
    elif value is not None:
        yield name, value

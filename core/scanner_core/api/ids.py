"""Ids and digests. None depends on order, worker count or machine."""

import hashlib
import re
from collections.abc import Sequence
from typing import Any

import msgspec

_LONGEST = 200
_UNSAFE = re.compile(r"[^A-Za-z0-9_-]+")
_UNSAFE_IN_NAME = re.compile(r"[^A-Za-z0-9_.-]+")


def asset_id(uri: str) -> str:
    return hashlib.md5(uri.encode(), usedforsecurity=False).hexdigest()


def item_id(collection: str, values: Sequence[Any]) -> str:
    """Join a collection id and aggregation values, so that different values never share an id."""
    parts = [collection, *map(as_text, values)]
    joined = ".".join(parts)
    if len(joined) <= _LONGEST and not _UNSAFE.search("".join(parts)):
        return joined
    return _ending_in(".".join(_UNSAFE.sub("_", part) for part in parts), digest(parts))


def lone_item_id(collection: str, name: str, asset: str) -> str:
    """Return the id of the item that holds one asset alone."""
    return _ending_in(f"{_UNSAFE.sub('_', collection)}.{_UNSAFE_IN_NAME.sub('_', name)}", asset)


def as_text(value: Any) -> str:
    """Return text as it is, and any other JSON value as JSON."""
    return value if isinstance(value, str) else msgspec.json.encode(value, order="sorted").decode()


def digest(*values: Any) -> str:
    """Return 32 hex digits that stand for some JSON values."""
    return hashlib.sha256(msgspec.json.encode(values, order="sorted")).hexdigest()[:32]


def number_for(*values: Any) -> int:
    """Return a digest that fits a database's integer."""
    return int(digest(*values)[:15], 16)


def _ending_in(text: str, suffix: str) -> str:
    return f"{text[: _LONGEST - len(suffix) - 1]}.{suffix}"

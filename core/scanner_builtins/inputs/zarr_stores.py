"""Recognises a Zarr store, through any input, so that it is one asset and not its chunks."""

import json
from collections.abc import Iterator
from contextlib import suppress

from scanner_core import Entry, Input, digest

MARKERS = frozenset((".zgroup", ".zarray", ".zmetadata", "zarr.json"))
METADATA = (".zgroup", ".zarray", ".zmetadata", ".zattrs", "zarr.json")
_MOST_BYTES = 64_000_000
_DEEPEST = 32


def store_entry(input: Input, uri: str) -> Entry | None:
    """Give the entry of the store at a URI, if it is one. Its metadata files are its tag."""
    if not (files := list(_metadata(input, uri, 0))):
        return None
    tag = digest(
        [(name[len(uri) :], each.size, each.modified_ns, each.tag) for name, each in files]
    )
    modified = max(each.modified_ns or 0 for _, each in files)
    return Entry(uri, None, modified, tag, is_store=True)


def _metadata(input: Input, uri: str, depth: int) -> Iterator[tuple[str, Entry]]:
    found = {}
    for name in METADATA:
        with suppress(FileNotFoundError, NotADirectoryError):
            found[name] = input.stat(f"{uri}/{name}")
    kind = (
        "array" if ".zarray" in found else "group" if found.keys() & MARKERS - {"zarr.json"} else ""
    )
    if not kind and "zarr.json" in found:
        with input.open(f"{uri}/zarr.json", found["zarr.json"]) as file:
            # An unreadable one is a damaged store if the folder is named like one.
            kind = "array" if depth or uri.lower().endswith(".zarr") else ""
            data = file.read(_MOST_BYTES)
        # zarr-python writes NaN and Infinity, which a strict parser refuses.
        with suppress(ValueError, RecursionError, TypeError, KeyError):
            kind = str(json.loads(data)["node_type"])
    if kind:
        yield from ((f"{uri}/{name}", entry) for name, entry in found.items())
    if kind == "group" and depth < _DEEPEST:
        for name in sorted(set(input.members(uri)) - found.keys()):
            yield from _metadata(input, f"{uri}/{name}", depth + 1)

"""Recognises a Zarr store, through any input, so that it is one asset and not its chunks."""

import errno
import json
import os
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any

import attrs

from scanner_core.api.ids import digest
from scanner_core.api.inputs import Entry, Storage
from scanner_core.api.uris import is_within, path_to_uri, split_uri

ZARR_MARKERS = frozenset((".zgroup", ".zarray", ".zmetadata", "zarr.json"))
"""A folder that holds a file of one of these names may be a Zarr store."""
METADATA = (".zgroup", ".zarray", ".zmetadata", ".zattrs", "zarr.json")
_MOST_BYTES = 64_000_000
_DEEPEST = 32
_POINTERS = ("coordinates", "bounds", "climatology", "node_coordinates")
_COORDINATE_NAME = re.compile(r"(nav_|x|grid_|valid_)?(lat(itude)?|lon(g|gitude)?|times?)", re.I)
_COORDINATE_UNITS = re.compile(r"degrees?[_ ]?(north|east|n|e)|.* since .*", re.I)

Files = Iterable[tuple[str, Entry]]
"""Files, each with its URI."""


@attrs.define
class _Node:
    """A group or an array."""

    uri: str
    is_array: bool
    files: dict[str, Entry]
    attributes: dict[str, Any]
    dimensions: Any
    loop: str | None = None
    """The URI of a member that is a link to this group or to one above it."""


def store_entry(
    storage: Storage, uri: str, files_below: Callable[[str], Files] | None = None
) -> Entry | None:
    """Return the entry of the store at a URI, or None if there is no store.

    Its tag covers the metadata and the chunks of the coordinates, but not those of the data.
    `files_below` lists all files below a URI, for an input whose files are not local.
    """
    if not (root := _node(storage, uri, is_expected=_is_named_as_store(uri))):
        return None
    members = dict(_members(storage, root, {_place(storage, uri)}, 0))
    if not (_is_named_as_store(uri) or root.is_array) and _is_stray(members):
        return None
    nodes = [root, *(node for below in members.values() for node in below)]
    if loop := next((node.loop for node in nodes if node.loop), None):
        # It is not marked as a store, since a reader would follow the link without end.
        return Entry(uri, error=f"the link {loop} loops back into its Zarr store; remove the link")
    files = [(f"{node.uri}/{name}", entry) for node in nodes for name, entry in node.files.items()]
    for node in _coordinates(nodes):
        chunks = (files_below or partial(_local_files, storage))(node.uri)
        files += sorted({n: e for n, e in chunks if split_uri(n)[1] not in METADATA}.items())
    tag = digest(
        [(name[len(uri) :], each.size, each.modified_ns, each.tag) for name, each in files]
    )
    modified = max(each.modified_ns or 0 for _, each in files)
    return Entry(uri, None, modified, tag, is_store=True)


def _is_named_as_store(uri: str) -> bool:
    return uri.lower().endswith(".zarr")


def _is_stray(members: dict[str, list[_Node]]) -> bool:
    """Return whether a group's marker lies in a folder that mostly holds other things."""
    visible = [name for name in members if not name.startswith(".")]
    own = [name for name in visible if members[name] and not _is_named_as_store(name)]
    return 2 * len(own) < len(visible)


def _members(
    storage: Storage, group: _Node, seen: set[str], depth: int
) -> Iterator[tuple[str, list[_Node]]]:
    """Yield each name in a group, with the nodes at and below it. Other files have none."""
    if group.is_array or depth >= _DEEPEST:
        return
    for name in sorted(set(storage.members(group.uri)) - group.files.keys()):
        uri = f"{group.uri}/{name}"
        if not (node := _node(storage, uri, is_expected=True)):
            yield name, []
        elif (place := _place(storage, uri)) in seen:
            if is_within(_place(storage, group.uri), place):
                group.loop = group.loop or uri
        else:
            seen.add(place)
            below = _members(storage, node, seen, depth + 1)
            yield name, [node, *(each for _, nodes in below for each in nodes)]


def _place(storage: Storage, uri: str) -> str:
    path = storage.local_path(uri)
    return os.path.realpath(path) if path else uri


def _node(storage: Storage, uri: str, is_expected: bool) -> _Node | None:
    """Read a folder's metadata. Where a node `is_expected`, unreadable metadata is damage."""
    files = {name: entry for name in METADATA if (entry := _stat(storage, f"{uri}/{name}"))}

    def read(name: str) -> dict[str, Any]:
        if name not in files:
            return {}
        with storage.open(f"{uri}/{name}", files[name]) as file:
            data = file.read(_MOST_BYTES)
        try:
            # zarr-python writes NaN and Infinity, which a strict parser refuses.
            return _mapping(json.loads(data))
        except (ValueError, RecursionError):
            return {}  # The step that reads the store reports the damage.

    is_array = ".zarray" in files and (is_expected or "shape" in read(".zarray"))
    if is_array or ".zgroup" in files or ".zmetadata" in files:
        attributes = read(".zattrs")
        return _Node(uri, is_array, files, attributes, attributes.get("_ARRAY_DIMENSIONS"))
    metadata = read("zarr.json")
    if "node_type" in metadata or (is_expected and "zarr.json" in files):
        is_array = metadata.get("node_type") != "group"
        attributes = _mapping(metadata.get("attributes"))
        return _Node(uri, is_array, files, attributes, metadata.get("dimension_names"))
    return None


def _mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _stat(storage: Storage, uri: str) -> Entry | None:
    try:
        return storage.stat(uri)
    except OSError as error:
        if isinstance(error, FileNotFoundError | NotADirectoryError) or error.errno == errno.ELOOP:
            return None
        raise


def _coordinates(nodes: list[_Node]) -> Iterator[_Node]:
    """Yield the arrays from whose values a time or a box may be read."""
    pointers = " ".join(str(node.attributes.get(key, "")) for node in nodes for key in _POINTERS)
    named = {split_uri(path)[1] for path in pointers.split()}
    for node in nodes:
        name, attributes = split_uri(node.uri)[1], node.attributes
        if node.is_array and (
            name in named
            or node.dimensions == [name]
            or "axis" in attributes
            or _COORDINATE_NAME.fullmatch(name)
            or _COORDINATE_NAME.fullmatch(str(attributes.get("standard_name")))
            or _COORDINATE_UNITS.fullmatch(str(attributes.get("units")))
        ):
            yield node


def _local_files(storage: Storage, uri: str) -> Files:
    if top := storage.local_path(uri):
        for folder, _, names in os.walk(top):
            for name in names:
                member = uri + path_to_uri(f"{folder[len(top) :]}/{name}")
                if entry := _stat(storage, member):
                    yield member, entry

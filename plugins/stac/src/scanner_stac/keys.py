"""The keys of an item's assets. Each comes from the asset and its item's id, not from its place."""

import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import unquote

from scanner_core import Body

_NOT_IN_ID = re.compile(r"[^A-Za-z0-9_-]+")
_NOT_IN_NAME = re.compile(r"[^A-Za-z0-9_.-]+")
_DIGEST = re.compile(r"\.[0-9a-f]{32}")


def asset_keys(item_id: str, collection_id: str, assets: Sequence[Body]) -> list[str]:
    """Return each asset's `asset_key`, or else a key made from its name.

    What the item's id says is taken out of the name, so that keys recur from item to item: in the
    item `c.b069`, the file `/data/b069/raw/b069_wind.nc` is `raw/data_wind.nc`.
    """
    has_digest = item_id[-33:-32] == "." and _DIGEST.fullmatch(item_id[-33:])
    stem = item_id[:-33] if has_digest else item_id
    values = stem.removeprefix(f"{collection_id}.").split(".")
    keys = []
    for asset in assets:
        if not (key := asset.get("asset_key")):
            role, name = (asset.get("categories") or ["data"])[0], asset["filename"]
            if has_digest and stem.endswith("." + _NOT_IN_NAME.sub("_", name)):
                key = role  # The item is named after this one file.
            else:
                folders = _folders_below(asset["location"].rpartition("/")[0], values)
                key = folders + _without_values(name, values, role)
        keys.append(key)
    return keys if len(set(keys)) == len(keys) else _made_distinct(keys, assets)


def _without_values(name: str, values: list[str], role: str) -> str:
    """Replace the values that a name starts with by the role."""
    start, unused = 0, values
    while True:
        for value in unused:
            if name.startswith(value, start) and value:
                end = start + len(value)
                if name[end : end + 1] in "_-. ":
                    break
        else:
            return role + name[start - 1 :] if start else name
        start, unused = end + 1, unused.copy()
        unused.remove(value)


def _folders_below(folder: str, values: list[str]) -> str:
    """Return the folders below the last one that is named after a value, if there is one."""
    for below, words in _folder_words(folder):
        if not words.isdisjoint(values):
            return below
    return ""


@lru_cache(maxsize=1024)
def _folder_words(folder: str) -> list[tuple[str, set[str]]]:
    """For each folder from the last up, return what is below it and the values that it names."""
    if folder.startswith(("http://", "https://")):
        folder = unquote(folder)
    found, below = [], ""
    for name in reversed(folder.split("/")):
        plain = _NOT_IN_ID.sub("_", name)
        starts = {plain[: each.start()] for each in re.finditer("(?<=.)[_-]", plain)}
        found.append((below, {plain, *starts}))
        below = f"{name}/{below}"
    return found


def _made_distinct(keys: list[str], assets: Sequence[Body]) -> list[str]:
    """Of the assets that would share a key none gets it, so that no key ever changes its file."""
    counts = Counter(keys)
    locations = [asset["location"] for asset in assets]
    shared = posixpath.commonprefix(locations).rfind("/") + 1
    return [
        key if counts[key] == 1 else f"{key}@{location[shared:]}"
        for key, location in zip(keys, locations, strict=True)
    ]

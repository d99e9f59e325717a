"""The keys of an item's assets. Each comes from the asset and its item's id, not from its place."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from urllib.parse import unquote

from scanner_core import Body

_NOT_IN_ID = re.compile(r"[^A-Za-z0-9_-]+")
_NOT_IN_NAME = re.compile(r"[^A-Za-z0-9_.-]+")
_NOT_DIGITS = re.compile(r"[^0-9]+")
_DIGEST = re.compile(r"\.[0-9a-f]{32}")
_NUMBERED = re.compile(r"^[0-9]+$|[0-9]{6}")


def asset_keys(item_id: str, collection_id: str, assets: Sequence[Body]) -> list[str]:
    """Return each asset's `asset_key`, or else a key made from its name.

    What the item's id says is taken out of the name, so that keys recur from item to item: in the
    item `c.b069`, the file `/data/b069/raw/b069_wind.nc` is `raw/data_wind.nc`.
    """
    has_digest = item_id[-33:-32] == "." and _DIGEST.fullmatch(item_id, len(item_id) - 33)
    stem = item_id[:-33] if has_digest else item_id
    values = stem.removeprefix(collection_id + ".").split(".")
    keys, folder, below = [], None, None
    for asset in assets:
        if not (key := asset.get("asset_key")):
            role, name = (asset.get("categories") or ("data",))[0], asset["filename"]
            if has_digest and stem.endswith("." + _NOT_IN_NAME.sub("_", name)):
                key = role  # The item is named after this one file.
            else:
                if folder != (folder := asset["location"].rpartition("/")[0]):
                    below = _folders_below(folder, values)
                folders = _dated_folders(folder, asset) if below is None else below
                key = folders + _without_values(name, values, role)
        keys.append(key)
    return keys


def clashing_keys(keys: Sequence[str], assets: Sequence[Body]) -> tuple[list[str], str]:
    """Return distinct keys for assets of which some share one, and a message that says so.

    None of those gets the shared key, so that no key ever changes its file.
    """
    counts, pairs = (
        Counter(keys),
        list(zip(keys, (each["location"] for each in assets), strict=True)),
    )
    shared = min(key for key in counts if counts[key] > 1)
    first, second, *_ = sorted(location for key, location in pairs if key == shared)
    return (
        [key if counts[key] == 1 else f"{key}@{location}" for key, location in pairs],
        f"{first} and {second} would share the asset key '{shared}', so each has its location "
        "after the key. Tell them apart with an `assets` rule, or hide one",
    )


def _without_values(name: str, values: list[str], role: str) -> str:
    """Replace the values that a name starts with by the role."""
    start, unused = 0, values
    while True:
        for value in unused:
            if value in name and name.startswith(value, start) and value:  # `in` is the quickest.
                end = start + len(value)
                if name[end : end + 1] in "_-. ":
                    break
        else:
            return role + name[start - 1 :] if start else name
        start, unused = end + 1, unused.copy()
        unused.remove(value)


def _folders_below(folder: str, values: list[str]) -> str | None:
    """Return the folders below the last one that is named after a value, if there is one."""
    for below, words in _folder_words(folder):
        if not words.isdisjoint(values):
            return below
    return None


def _dated_folders(folder: str, asset: Body) -> str:
    """Return the folders from the first that is a number or a date, unless the name repeats them.

    Only these tell apart the files of a series such as `2020/01/31/mean.nc`.
    """
    facets = asset["properties"]
    year = str(facets.get("start_datetime") or facets.get("datetime") or "/")[:4]
    folders, numbers = _from_date(folder, year)
    return "" if numbers in _NOT_DIGITS.sub("", asset["filename"]) else folders


@lru_cache(maxsize=1024)
def _from_date(folder: str, year: str) -> tuple[str, str]:
    names = _folder_names(folder)
    dated = [n for n, name in enumerate(names) if year in name or _NUMBERED.search(name)]
    if not dated:
        return "", ""
    numbers = _NOT_DIGITS.sub("", "".join(names[dated[0] : dated[-1] + 1]))
    return "/".join([*names[dated[0] :], ""]), numbers


@lru_cache(maxsize=1024)
def _folder_words(folder: str) -> list[tuple[str, set[str]]]:
    """For each folder from the last up, return what is below it and the values that it names."""
    found, below = [], ""
    for name in reversed(_folder_names(folder)):
        plain = _NOT_IN_ID.sub("_", name)
        starts = {plain[: each.start()] for each in re.finditer("(?<=.)[_-]", plain)}
        found.append((below, {plain, *starts}))
        below = f"{name}/{below}"
    return found


def _folder_names(folder: str) -> list[str]:
    return (unquote(folder) if folder.startswith(("http://", "https://")) else folder).split("/")

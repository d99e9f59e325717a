"""What `scanner scan` says at its end: the collections that it found, and what to type next."""

import os
import shlex
from itertools import islice
from pathlib import Path

import msgspec

from scanner_core import Body, Catalog
from scanner_core.cli import many, say

_MOST_COLLECTIONS = 20
_UNITS = ("B", "kB", "MB", "GB", "TB", "PB")


class _Sizes(msgspec.Struct, gc=False):
    collection_id: str = ""
    size: int | None = None
    shared_size: int = 0


def report_collections(catalog_path: Path, with_volume: bool) -> None:
    """Print a line for each collection, the largest first, and the next command."""
    with Catalog(catalog_path) as catalog:
        found = {record.id: record.body for record in catalog.records("collections")}
        volumes = _volumes(catalog) if with_volume else {}
    if not found:
        return
    ids = sorted(found, key=lambda id: (-found[id]["item_count"], id))
    rows = [("Collection", "Items", "Volume", "Time range")]
    rows += [
        (id, f"{found[id]['item_count']:,}", _in_units(volumes.get(id)), _time_range(found[id]))
        for id in islice(ids, _MOST_COLLECTIONS)
    ]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    say("")
    for id, items, volume, times in rows:
        say(f"{id:{widths[0]}}  {items:>{widths[1]}}  {volume:>{widths[2]}}  {times}")
    if len(ids) > _MOST_COLLECTIONS:
        say(f"And {many(len(ids) - _MOST_COLLECTIONS, 'more collection')}.")
    command = ["scanner", "search"]
    if (shortest := min(str(catalog_path), os.path.relpath(catalog_path), key=len)) != "scanner.db":
        command += ["--catalog", shortest]
    say(f"\nTo list the items: {shlex.join([*command, f'collection_id={ids[0]}'])}")


def _volumes(catalog: Catalog) -> dict[str, int]:
    volumes: dict[str, int] = {}
    decode = msgspec.json.Decoder(_Sizes).decode
    for record in catalog.records("items"):
        if (item := decode(record.json)).size is not None:
            own = item.size - item.shared_size
            volumes[item.collection_id] = volumes.get(item.collection_id, 0) + own
    return volumes


def _in_units(size: int | None) -> str:
    if size is None:
        return "-"
    power = min((len(str(size)) - 1) // 3, len(_UNITS) - 1)
    return f"{size / 1000**power:.{min(power, 1)}f} {_UNITS[power]}"


def _time_range(collection: Body) -> str:
    if not (temporal := collection["extent"].get("temporal")):
        return "-"
    start, end = temporal["interval"][0]
    return f"{start[:10]} to {end[:10] if end else 'now'}"

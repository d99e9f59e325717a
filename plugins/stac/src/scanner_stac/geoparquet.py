"""The `stac_geoparquet` output."""

from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from functools import cache
from itertools import islice
from typing import BinaryIO, NamedTuple
from urllib.parse import quote

import attrs
import msgspec

from scanner_builtins.outputs.selection import Selection, exclude_option, include_option
from scanner_core import Body, Feed, ScannerError, WholeFile, hookimpl
from scanner_stac.following import collections_of
from scanner_stac.forking import forked_map
from scanner_stac.mapping import PREVIEW, Stac, StacMapping, data_url
from scanner_stac.rows import Rows, to_rows

_WORTH_FORKING = 3000
_RECORDS_IN_TASK = 1500
_HAS_PREVIEW = f'"{PREVIEW}":'.encode()
_decode = msgspec.json.Decoder().decode


class _Task(NamedTuple):
    """All that converting some items needs from the catalog."""

    items: list[tuple[str, int]]
    """Each one's id, and the number of its assets."""
    bodies: bytearray
    """Lines of JSON: each item, followed by its assets."""
    previews: dict[str, bytes | None]


@attrs.define
class StacGeoparquet(WholeFile):
    """All STAC items in one GeoParquet file, with the collections in its metadata."""

    include: list[str] = include_option()
    exclude: list[str] = exclude_option()

    hooks_version = 1
    result_version = 2
    namespaces = ("collections", "items")

    _clashes: dict[str, str] = attrs.field(init=False, factory=dict, repr=False)

    @hookimpl
    def write(self, feed: Feed) -> None:
        self._clashes.clear()
        super().write(feed)
        for id, message in self._clashes.items():
            more = f" ({len(self._clashes):,} items are like this)" * (len(self._clashes) > 1)
            raise ScannerError(f"it was written, but in the item '{id}' {message}{more}")

    def fill(self, file: BinaryIO, feed: Feed) -> None:
        def href(*ids: str) -> str:
            """What a link names is in this file: a row, or a collection in the metadata."""
            return f"{quote(self.path.name)}#{'/'.join(map(quote, ids))}"

        bodies, collection_href = collections_of(feed), cache(href)
        previews: dict[str, bytes | None] = {}
        selection = Selection(self.include, self.exclude)
        mapping = StacMapping(selection, href, lambda _, sha1: data_url(previews.get(sha1)))

        def item(id: str, body: Body, assets: Iterable[Body]) -> Stac:
            parent = body["collection_id"]
            made = mapping.item(id, body, assets, bodies.get(parent))
            made["links"].insert(0, {"rel": "collection", "href": collection_href(parent)})
            return made

        def convert(task: _Task) -> Rows:
            previews.clear()
            previews.update(task.previews)
            mapping.clashes = clashes = dict[str, str]()
            left = map(_decode, bytes(task.bodies).split(b"\n"))
            rows = to_rows(item(id, next(left), islice(left, count)) for id, count in task.items)
            rows.clashes = clashes
            return rows

        def noted(rows: Rows) -> Rows:
            self._clashes |= rows.clashes
            return rows

        collections = {id: mapping.collection(id, body) for id, body in bodies.items()}
        is_many = sum(body.get("item_count", 0) for body in bodies.values()) >= _WORTH_FORKING
        tasks = _tasks(feed)
        with forked_map(convert, tasks) if is_many else nullcontext(map(convert, tasks)) as rows:
            from scanner_stac.parquet import write_rows

            write_rows(file, map(noted, rows), collections)


def _tasks(feed: Feed) -> Iterator[_Task]:
    task, count = _Task([], bytearray(), {}), 0
    for batch in feed.records("items") if "items" in feed.namespaces else ():
        for record in batch.records:
            assets = [each.json for each in feed.assets_of(record.id)]
            task.items.append((record.id, len(assets)))
            task.bodies.extend(b"\n".join([record.json, *assets, b""]))
            count += 1 + len(assets)
            if _HAS_PREVIEW in record.json:
                facets = (_decode(each)["properties"] for each in assets)
                for sha1 in (each["sha1"] for each in facets if PREVIEW in each and "sha1" in each):
                    task.previews[sha1] = feed.attachment(sha1, PREVIEW)
            if count >= _RECORDS_IN_TASK:
                yield task
                task, count = _Task([], bytearray(), {}), 0
    if count:
        yield task

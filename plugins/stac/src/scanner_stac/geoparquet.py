"""The `stac_geoparquet` output."""

from collections.abc import Iterator
from functools import cache
from itertools import chain
from typing import BinaryIO
from urllib.parse import quote

import attrs

from scanner_builtins.outputs.selection import Selection, exclude_option, include_option
from scanner_core import Batch, Feed, WholeFile
from scanner_stac.following import collections_of
from scanner_stac.mapping import PREVIEW, Stac, StacMapping, data_url


@attrs.define
class StacGeoparquet(WholeFile):
    """All STAC items in one GeoParquet file, with the collections in its metadata."""

    include: list[str] = include_option()
    exclude: list[str] = exclude_option()

    hooks_version = 1
    result_version = 2
    namespaces = ("collections", "items")

    def fill(self, file: BinaryIO, feed: Feed) -> None:
        from scanner_stac.parquet import write_items

        def href(*ids: str) -> str:
            """What a link names is in this file: a row, or a collection in the metadata."""
            return f"{quote(self.path.name)}#{'/'.join(map(quote, ids))}"

        bodies, collection_href = collections_of(feed), cache(href)
        mapping = StacMapping(
            Selection(self.include, self.exclude),
            href,
            lambda _, sha1: data_url(feed.attachment(sha1, PREVIEW)),
        )

        def items(batch: Batch) -> Iterator[Stac]:
            for record in batch.records:
                body, assets = record.body, [each.body for each in feed.assets_of(record.id)]
                parent = body["collection_id"]
                item = mapping.item(record.id, body, assets, bodies.get(parent))
                item["links"].insert(0, {"rel": "collection", "href": collection_href(parent)})
                yield item

        batches = feed.records("items") if "items" in feed.namespaces else ()
        collections = {id: mapping.collection(id, body) for id, body in bodies.items()}
        write_items(file, chain.from_iterable(map(items, batches)), collections)

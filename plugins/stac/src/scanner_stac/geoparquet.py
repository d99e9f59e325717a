"""The `stac_geoparquet` output."""

from collections.abc import Iterator
from typing import BinaryIO
from urllib.parse import quote

import attrs

from scanner_core import Feed, WholeFile
from scanner_stac.following import collections_of, item_of
from scanner_stac.mapping import Stac, stac_collection


@attrs.define
class StacGeoparquet(WholeFile):
    """All STAC items in one GeoParquet file, with the collections in its metadata."""

    hooks_version = 1
    result_version = 1
    namespaces = ("collections", "items")

    def fill(self, file: BinaryIO, feed: Feed) -> None:
        from scanner_stac.parquet import write_items

        bodies = collections_of(feed)

        def items() -> Iterator[Stac]:
            for batch in feed.records("items") if "items" in feed.namespaces else ():
                for record in batch.records:
                    item = item_of(feed, record.id, record.body, bodies)
                    # STAC asks for this link. What it names is in the file's own metadata.
                    href = f"{quote(self.path.name)}#{quote(item['collection'])}"
                    yield item | {"links": [{"rel": "collection", "href": href}]}

        write_items(file, items(), {id: stac_collection(id, body) for id, body in bodies.items()})

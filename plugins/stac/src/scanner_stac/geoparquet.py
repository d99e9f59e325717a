"""The `stac_geoparquet` output."""

from collections.abc import Iterator
from typing import BinaryIO
from urllib.parse import quote

import attrs

from scanner_builtins.outputs.whole_file import WholeFile
from scanner_core import Feed
from scanner_stac.mapping import Stac, stac_collection, stac_item


@attrs.define
class StacGeoparquet(WholeFile):
    """All STAC items in one GeoParquet file, with the collections in its metadata."""

    namespaces = ("collections", "items")

    def fill(self, file: BinaryIO, feed: Feed) -> None:
        from scanner_stac.parquet import write_items

        bodies = {r.id: r.body for batch in feed.records("collections") for r in batch.records}

        def items() -> Iterator[Stac]:
            for batch in feed.records("items") if "items" in feed.namespaces else ():
                for record in batch.records:
                    body, assets = record.body, (each.body for each in feed.assets_of(record.id))
                    item = stac_item(record.id, body, assets, bodies.get(body["collection_id"]))
                    # STAC asks for this link. What it names is in the file's own metadata.
                    href = f"{quote(self.path.name)}#{quote(item['collection'])}"
                    yield item | {"links": [{"rel": "collection", "href": href}]}

        write_items(file, items(), {id: stac_collection(id, body) for id, body in bodies.items()})

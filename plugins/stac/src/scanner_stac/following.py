"""What has changed in STAC, which is a little more than what has changed in the catalog."""

from collections.abc import Iterator
from itertools import islice

import msgspec

from scanner_core import Batch, Body, Feed, Record, digest, time_range
from scanner_stac.mapping import Stac, StacMapping, collection_range

_AT_ONCE = 1000


def collections_of(feed: Feed) -> dict[str, Body]:
    return {each.id: each.body for batch in feed.records("collections") for each in batch.records}


class Published(msgspec.Struct, array_like=True):
    """Digests of what a destination has of a collection. Empty where that is not sure."""

    body: str = ""
    lent_range: str = ""
    token: str = ""
    """It changes with each delivery, and can be read from the destination too."""
    items: int | None = None
    """How many items of ours a server holds. None while they are being changed."""
    other_items: int = 0


class Follower:
    """Reads a feed as STAC items. Every collection is known, whichever namespaces were asked."""

    def __init__(self, feed: Feed, mapping: StacMapping) -> None:
        self._feed, self._mapping = feed, mapping
        self.collections = collections_of(feed)
        self.published = msgspec.json.decode(feed.state or "{}", type=dict[str, Published])
        self._timeless_sent: set[str] = set()
        self._clashes = mapping.clashes = dict[str, str]()

    def item(self, record: Record) -> Stac:
        body = record.body
        if not time_range(body["properties"]):
            self._timeless_sent.add(record.id)
        assets = (asset.body for asset in self._feed.assets_of(record.id))
        collection = self.collections.get(body["collection_id"])
        return self._mapping.item(record.id, body, assets, collection)

    def collection(self, id: str) -> Stac:
        return self._mapping.collection(id, self.collections[id])

    def changes(self) -> Iterator[Batch]:
        """Yield the feed's changes, then the items that only borrow a range which has changed."""
        ranges = {id: digest(collection_range(body)) for id, body in self.collections.items()}
        for id, lent in ranges.items():
            if self.published.setdefault(id, Published()).lent_range != lent:
                self.published[id].lent_range = ""
        self.save()
        yield from self._feed.changes()
        for id, lent in ranges.items():
            if "items" in self._feed.namespaces and not self.published[id].lent_range:
                stale = filter(self._is_stale, self._feed.items_of(id))
                while records := list(islice(stale, _AT_ONCE)):
                    yield Batch("items", records)
            self.published[id].lent_range = lent
        self.save()

    def confirm(self, batch: Batch, refused: dict[str, str] | None = None) -> None:
        """Confirm a batch. An item whose assets would share a key is listed as a failure."""
        self._feed.confirm(batch, self._clashes | (refused or {}))
        self._clashes.clear()

    def save(self) -> None:
        """Store `published` in the catalog now, so that it survives a kill."""
        self._feed.state = msgspec.json.encode(self.published).decode()
        self._feed.confirm(Batch(self._feed.namespaces[0], []))

    def _is_stale(self, record: Record) -> bool:
        return record.id not in self._timeless_sent and not time_range(record.body["properties"])

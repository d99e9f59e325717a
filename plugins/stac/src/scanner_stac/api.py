"""The `stac_api` output."""

import secrets
from collections.abc import Container, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from itertools import chain, groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

import attrs

from scanner_builtins.outputs.selection import Selection, exclude_option, include_option
from scanner_core import (
    Batch,
    Feed,
    Output,
    ScannerError,
    digest,
    hookimpl,
    option,
    without_credentials,
    written_by_another,
)
from scanner_stac.following import Follower, Published
from scanner_stac.mapping import PREVIEW, Stac, StacMapping, data_url

if TYPE_CHECKING:
    from scanner_stac.transactions import Transactions

_WRITER = "scanner:catalog"
_TOKEN = "scanner:delivery"
_ITEMS_IN_REQUEST = 100


@attrs.frozen
class StacApi(Output):
    """Keeps the collections and items of a STAC API in step, through its Transaction extensions."""

    url: str = option("The API's landing page. It may hold a user and password.")
    headers: dict[str, str] = option("Sent with every request.", {}, secret=True)
    ca_certs: Path | None = option("The certificates to trust, in PEM.", None)
    timeout: float = option("Seconds for one request.", 60.0)
    patience: float = option("Seconds to keep trying while the server is busy or away.", 30.0)
    connections: int = option("Requests in flight at once.", 4)
    include: list[str] = include_option()
    exclude: list[str] = exclude_option()

    hooks_version = 1
    result_version = 2
    namespaces = ("collections", "items")

    def __attrs_post_init__(self) -> None:
        url = urlsplit(self.url)
        if url.scheme not in ("http", "https") or not url.hostname or url.query or url.fragment:
            raise ValueError("url must start with http:// or https://, and hold no ? or #")
        if self.ca_certs and not self.ca_certs.is_file():
            raise ValueError(f"ca_certs: there is no file {self.ca_certs}")
        if self.connections < 1:
            raise ValueError("connections must be above 0")

    @hookimpl
    def destination(self) -> str:
        return without_credentials(self.url).rstrip("/")

    @hookimpl
    def write(self, feed: Feed) -> None:
        import ssl

        import httpx

        from scanner_stac.transactions import Transactions

        trusted = ssl.create_default_context(cafile=self.ca_certs) if self.ca_certs else True
        url = httpx.URL(self.url)  # httpx logs URLs, so the password goes apart.
        auth = (url.username, url.password) if url.userinfo else None
        with (
            httpx.Client(
                base_url=self.destination(),
                auth=auth,
                headers=self.headers,
                timeout=self.timeout,
                verify=trusted,
            ) as http,
            ThreadPoolExecutor(self.connections) as pool,
        ):
            server = Transactions(http, self.patience)
            server.check()
            root = self.destination()
            mapping = StacMapping(
                Selection(self.include, self.exclude),
                lambda collection, id: f"{_address(root, collection)}/items/{quote(id, safe='')}",
                lambda _, sha1: data_url(feed.attachment(sha1, PREVIEW)),
            )
            _Delivery(feed, Follower(feed, mapping), server, pool, root).run()


class _Delivery:
    """A collection, with its items, belongs to the catalog whose id it carries.

    It also carries a token, which is replaced before and after its items change. If that is not
    the catalog's token, one side was restored from a backup.
    """

    def __init__(
        self, feed: Feed, follower: Follower, server: "Transactions", pool: Executor, url: str
    ) -> None:
        self._feed, self._server, self._pool, self._url = feed, server, pool, url
        self._follower = follower
        self._ours: set[str] = set()
        self._changed: set[str] = set()
        self._refused_collections: dict[str, str] = {}
        self._counted_ids: Container[str] = ()
        self._just_sent: set[str] = set()
        """In the collections that will be listed. A server's listing can lag behind its writes."""
        self._has_items = "items" in feed.namespaces

    def run(self) -> None:
        feed, follower = self._feed, self._follower
        self._claim()
        self._counted_ids = counted = self._counted()
        for id, body in follower.collections.items():
            if follower.published[id].body != digest(body):
                self._put_collection(id)
        for batch in follower.changes():
            follower.confirm(batch, self._send(batch) if batch.namespace == "items" else None)
        for id, body in follower.collections.items():
            if id in self._ours and self._has_items and feed.is_complete:
                others = counted[id] if id in counted else self._compare_items(id)
                follower.published[id].other_items = others
                follower.published[id].items = body["item_count"]
            if id in self._changed:
                self._put_collection(id)
        follower.save()
        _fail_on("collection", self._refused_collections)
        if feed.is_complete:
            self._delete_surplus_collections()

    def _claim(self) -> None:
        feed, follower = self._feed, self._follower
        ids = sorted({*follower.collections, *follower.published})
        is_lost = False
        for id, found in zip(ids, self._pool.map(self._server.collection, ids), strict=True):
            published = follower.published.setdefault(id, Published())
            if found and found.get(_WRITER) == feed.catalog_id:
                self._ours.add(id)
                if not self._has_items:  # The token is that of the output which sends the items.
                    published.token = found.get(_TOKEN, "")
                if published.body and found.get(_TOKEN, "") == published.token:
                    continue
            elif found and id in follower.collections and not feed.take_over:
                raise written_by_another(f"the collection '{id}'")
            if id in follower.collections:
                is_lost |= bool(found or published.body or not feed.state)
                # A collection that is not there yet has no items to compare.
                follower.published[id] = Published(items=None if found else 0)
        if is_lost:
            feed.restart()

    def _counted(self) -> dict[str, int]:
        """Return the collections that hold as many items as expected, with the count of others'."""
        published = self._follower.published
        known = {id: each for id, each in published.items() if each.items is not None}
        ids = [id for id in known if id in self._ours and self._has_items]
        counts = dict(zip(ids, self._pool.map(self._server.count_items, ids), strict=True))
        return {
            id: each.other_items
            for id, each in known.items()
            if counts.get(id, 0) - each.other_items == each.items
        }

    def _put_collection(self, id: str) -> None:
        body, published = self._follower.collections[id], self._follower.published[id]
        token = secrets.token_hex(8) if self._has_items else published.token
        marks = {_WRITER: self._feed.catalog_id, _TOKEN: token}
        if why := self._server.put_collection(self._follower.collection(id) | marks):
            self._refused_collections[id] = why
        else:
            published.body, published.token = digest(body), token
            self._ours.add(id)
            self._follower.save()

    def _send(self, batch: Batch) -> dict[str, str]:
        parents = [record.body["collection_id"] for record in batch.records]
        self._start_changing(parents)
        refused = self._delete_items(batch) if batch.deleted else self._put_items(batch)
        if not batch.positions:  # Outside the change log, only a failure brings a second try.
            _fail_on("item", refused)
        pairs = zip(batch.records, parents, strict=True)
        self._just_sent.update(each.id for each, parent in pairs if parent not in self._counted_ids)
        return refused

    def _start_changing(self, collection_ids: Iterable[str]) -> None:
        for id in set(collection_ids) - self._changed:
            if id in self._ours and id in self._follower.collections:
                self._changed.add(id)
                self._follower.published[id].items = None
                self._put_collection(id)

    def _compare_items(self, id: str) -> int:
        """Send the items that the server lacks, and delete our surplus. Return others' count."""
        held = {item["id"]: self._is_our_item(item) for item in self._server.items(id)}
        lost = (
            record
            for record in self._feed.items_of(id)
            if held.pop(record.id, None) is None and record.id not in self._just_sent
        )
        while records := list(islice(lost, _ITEMS_IN_REQUEST)):
            self._send(Batch("items", records))
        if surplus := [each for each, is_ours in held.items() if is_ours]:
            self._start_changing([id])
            self._delete_surplus_items(id, surplus)
        return len(held) - len(surplus)

    def _delete_surplus_items(self, collection_id: str, ids: list[str]) -> None:
        reasons = self._pool.map(lambda id: self._server.delete_item(collection_id, id), ids)
        _fail_on("item", {id: why for id, why in zip(ids, reasons, strict=True) if why})

    def _delete_surplus_collections(self) -> None:
        follower, catalog_id = self._follower, self._feed.catalog_id
        listed = {c["id"] for c in self._server.collections() if c.get(_WRITER) == catalog_id}
        for id in sorted((listed | self._ours) - follower.collections.keys()):
            held = {item["id"]: self._is_our_item(item) for item in self._server.items(id)}
            if all(held.values()):
                self._server.delete_collection(id)
            else:
                self._delete_surplus_items(id, [each for each in held if held[each]])
        follower.published = {id: follower.published[id] for id in follower.collections}
        follower.save()

    def _put_items(self, batch: Batch) -> dict[str, str]:
        items = sorted(map(self._follower.item, batch.records), key=itemgetter("collection"))
        refused, requests = dict[str, str](), []
        for collection_id, group in groupby(items, itemgetter("collection")):
            members = list(map(self._linked, group))
            if collection_id not in self._ours:
                refused |= {item["id"]: "its collection was refused" for item in members}
                continue
            for start in range(0, len(members), _ITEMS_IN_REQUEST):
                requests.append(members[start : start + _ITEMS_IN_REQUEST])
        left = list(chain.from_iterable(self._pool.map(self._server.add_items, requests)))
        reasons = self._pool.map(self._server.put_item, left)
        return refused | {item["id"]: why for item, why in zip(left, reasons, strict=True) if why}

    def _delete_items(self, batch: Batch) -> dict[str, str]:
        parents = {record.id: record.body["collection_id"] for record in batch.records}
        ids = [id for id, parent in parents.items() if parent in self._ours]
        reasons = self._pool.map(lambda id: self._server.delete_item(parents[id], id), ids)
        return {id: why for id, why in zip(ids, reasons, strict=True) if why}

    def _linked(self, item: Stac) -> Stac:
        href = _address(self._url, item["collection"])
        item["links"].insert(0, {"rel": "collection", "href": href, "type": "application/json"})
        item["properties"][_WRITER] = self._feed.catalog_id
        return item

    def _is_our_item(self, item: Stac) -> bool:
        return bool(item["properties"].get(_WRITER) == self._feed.catalog_id)


def _address(root: str, collection_id: str) -> str:
    return f"{root}/collections/{quote(collection_id, safe='')}"


def _fail_on(kind: str, refused: dict[str, str]) -> None:
    for id, why in refused.items():
        raise ScannerError(f"the {kind} '{id}' was refused: {why}")

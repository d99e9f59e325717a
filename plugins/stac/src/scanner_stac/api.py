"""The `stac_api` output."""

from concurrent.futures import Executor, ThreadPoolExecutor
from itertools import chain, groupby
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING
from urllib.parse import quote, urlsplit

import attrs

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
from scanner_stac.mapping import Stac, stac_collection

if TYPE_CHECKING:
    from scanner_stac.transactions import Transactions

_WRITER = "scanner:catalog"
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

    hooks_version = 1
    result_version = 1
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
            _Delivery(feed, server, pool, self.destination()).run()


class _Delivery:
    """A collection, with its items, belongs to the catalog whose id it carries."""

    def __init__(self, feed: Feed, server: "Transactions", pool: Executor, url: str) -> None:
        self._feed, self._server, self._pool, self._url = feed, server, pool, url
        self._follower = Follower(feed)
        self._ours: set[str] = set()

    def run(self) -> None:
        feed, follower = self._feed, self._follower
        self._claim()
        refused_collections = self._put_collections()
        for batch in follower.changes():
            refused = {}
            if batch.namespace == "items":
                refused = self._delete_items(batch) if batch.deleted else self._put_items(batch)
            feed.confirm(batch, refused)
            if not batch.positions:  # Outside the change log, only a failure brings a second try.
                _fail_on("item", refused)
        for id in follower.published.keys() - follower.collections.keys():
            if id in self._ours and all(map(self._is_our_item, self._server.some_items(id))):
                self._server.delete_collection(id)
            del follower.published[id]
        follower.save()
        _fail_on("collection", refused_collections)

    def _claim(self) -> None:
        feed, follower = self._feed, self._follower
        ids = sorted({*follower.collections, *follower.published})
        is_lost = False
        for id, found in zip(ids, self._pool.map(self._server.collection, ids), strict=True):
            if found and found.get(_WRITER) == feed.catalog_id:
                self._ours.add(id)
            elif id in follower.collections:
                if found and not feed.take_over:
                    raise written_by_another(f"the collection '{id}'")
                is_lost |= bool(follower.published.pop(id, Published()).body) or not feed.state
        if is_lost:
            feed.restart()

    def _put_collections(self) -> dict[str, str]:
        refused = {}
        for id, body in self._follower.collections.items():
            published = self._follower.published.setdefault(id, Published())
            if published.body != digest(body):
                collection = stac_collection(id, body) | {_WRITER: self._feed.catalog_id}
                if why := self._server.put_collection(collection):
                    refused[id] = why
                else:
                    published.body = digest(body)
                    self._ours.add(id)
        return refused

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
        href = f"{self._url}/collections/{quote(item['collection'], safe='')}"
        item["links"] = [{"rel": "collection", "href": href, "type": "application/json"}]
        item["properties"][_WRITER] = self._feed.catalog_id
        return item

    def _is_our_item(self, item: Stac) -> bool:
        return bool(item["properties"].get(_WRITER) == self._feed.catalog_id)


def _fail_on(kind: str, refused: dict[str, str]) -> None:
    for id, why in refused.items():
        raise ScannerError(f"the {kind} '{id}' was refused: {why}")

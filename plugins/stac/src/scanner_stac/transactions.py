"""A client of the Transaction and Collection Transaction extensions of STAC API."""

from collections.abc import Container, Iterator, Sequence
from typing import Any
from urllib.parse import quote, urlsplit

import httpx
import msgspec

from scanner_core import (
    TRANSIENT_STATUSES,
    ScannerError,
    TransientError,
    connection_error,
    with_retries,
)
from scanner_stac.mapping import Stac

_PAGE = 250
_DONE = range(200, 300)
_ABOUT_THE_RECORD = (400, 409, 413, 422, 500)
_HINTS = {
    401: " Check `headers`.",
    403: " Check `headers`.",
    404: " Check that `url` is the API's landing page.",
    405: " Its Transaction extensions may be turned off.",
}


class Transactions:
    """Methods that change an item return the reason if the server refuses it, and else None."""

    def __init__(self, http: httpx.Client, patience: float) -> None:
        self._http, self._patience = http, patience
        self._takes_many = True

    def check(self) -> None:
        """Fail soon if the server is away from the start, or is no STAC API."""
        reply = with_retries(lambda: self._attempt("GET", "conformance"), min(self._patience, 3))
        if "conformsTo" not in _json(_expect(reply, _DONE)):
            raise ScannerError(f"the server is no STAC API.{_HINTS[404]}")

    def collection(self, id: str) -> Stac | None:
        if "/" in id:  # Servers decode %2F before they route, so this would be another address.
            return None
        reply = self._request("GET", _path(id))
        return None if reply.status_code == 404 else _json(_expect(reply, _DONE))

    def collections(self) -> Iterator[Stac]:
        return self._pages("collections", "collections")

    def items(self, collection_id: str) -> Iterator[Stac]:
        return self._pages(f"{_path(collection_id)}/items", "features")

    def count_items(self, collection_id: str) -> int:
        """Return the server's own count. The API makes it optional; without it, list the items."""
        reply = self._request("GET", f"{_path(collection_id)}/items?limit=1")
        count = _json(_expect(reply, (*_DONE, 404))).get("numberMatched")
        return count if type(count) is int else sum(1 for _ in self.items(collection_id))

    def put_collection(self, collection: Stac) -> str | None:
        if "/" in collection["id"]:
            return "a collection id with a slash has no address in a STAC API"
        reply = self._put("collections", _path(collection["id"]), collection)
        return None if reply.is_success else _said(_expect(reply, _ABOUT_THE_RECORD))

    def delete_collection(self, id: str) -> None:
        _expect(self._request("DELETE", _path(id)), (*_DONE, 404))

    def put_item(self, item: Stac) -> str | None:
        path = _path(item["collection"], item["id"])
        return self._refusal(self._put(path.rpartition("/")[0], path, item), item["collection"])

    def delete_item(self, collection_id: str, id: str) -> str | None:
        reply = self._request("DELETE", _path(collection_id, id))
        return None if reply.status_code == 404 else self._refusal(reply, collection_id)

    def add_items(self, items: Sequence[Stac]) -> Sequence[Stac]:
        """Offer items of one collection in one request. Return those not known to have arrived."""
        if not self._takes_many or len(items) < 2:
            return items
        path = f"{_path(items[0]['collection'])}/items"
        try:
            reply = self._attempt("POST", path, {"type": "FeatureCollection", "features": items})
        except TransientError:
            return items
        if reply.status_code in (200, 201, 204) and reply.content.strip() in (b"", b"null"):
            return []
        # Some servers answer 201 when they took only a part, so nothing but a list of ids counts.
        if reply.is_success and isinstance(added := _json(reply).get("successfully_added"), list):
            return [item for item in items if item["id"] not in added]
        self._takes_many = reply.status_code == 409
        return items

    def _pages(self, path: str, key: str) -> Iterator[Stac]:
        query, asked = f"limit={_PAGE}", set()
        while query not in asked:
            asked.add(query)
            reply = self._request("GET", f"{path}?{query}")
            if reply.status_code == 404 and len(asked) == 1:
                return
            page = _json(_expect(reply, _DONE))
            if key not in page:
                raise ScannerError(f"the server's reply to GET {path} has no '{key}'")
            yield from page[key]
            links = [link for link in page.get("links", ()) if link.get("rel") == "next"]
            if not (links and page[key]):
                return
            # Only the query is used: behind a proxy the link may name another host, which must
            # not get the credentials.
            query = urlsplit(links[0]["href"]).query
        raise ScannerError(f"the server's pages of {path} go round in a circle")

    def _put(self, parent: str, path: str, stac: Stac) -> httpx.Response:
        reply = self._request("POST", parent, stac)
        # A queued POST (202) may yet be dropped as a conflict, and nobody would hear of it.
        if reply.status_code not in (202, 409):
            return reply

        def replace() -> httpx.Response:
            replaced = self._attempt("PUT", path, stac)
            # A server may need a moment before it finds what it has just stored.
            if (reply.status_code, replaced.status_code) == (409, 404):
                raise TransientError(_said(replaced))
            return replaced

        replaced = with_retries(replace, self._patience)
        return reply if (reply.status_code, replaced.status_code) == (202, 404) else replaced

    def _refusal(self, reply: httpx.Response, collection_id: str) -> str | None:
        if reply.is_success:
            return None
        if reply.status_code == 500:
            # Servers answer so both to a value that they cannot index and when their database is
            # down. Then this raises.
            self.collection(collection_id)
        return _said(_expect(reply, _ABOUT_THE_RECORD))

    def _request(self, method: str, path: str, body: Any = None) -> httpx.Response:
        return with_retries(lambda: self._attempt(method, path, body), self._patience)

    def _attempt(self, method: str, path: str, body: Any = None) -> httpx.Response:
        content = body and msgspec.json.encode(body)
        headers = {"content-type": "application/json"} if body else {}
        try:
            reply = self._http.request(method, path, content=content, headers=headers)
        except httpx.TransportError as error:
            raise connection_error(error) from error
        if reply.status_code in TRANSIENT_STATUSES:
            raise TransientError(_said(reply))
        return reply


def _path(collection_id: str, item_id: str | None = None) -> str:
    # Dots are escaped where they alone would lead up the path.
    collection, *item = (
        quote(id, safe="") if id.strip(".") else id.replace(".", "%2E")
        for id in filter(None, (collection_id, item_id))
    )
    return "/items/".join([f"collections/{collection}", *item])


def _json(reply: httpx.Response) -> Stac:
    """Return the reply's object. Any other content says nothing that is looked for."""
    try:
        return msgspec.json.decode(reply.content, type=Stac)
    except msgspec.DecodeError:
        return {}


def _expect(reply: httpx.Response, statuses: Container[int]) -> httpx.Response:
    if reply.status_code not in statuses:
        moved = f" It points to {reply.headers.get('location')}" if reply.is_redirect else ""
        raise ScannerError(f"{_said(reply)}.{_HINTS.get(reply.status_code, moved)}")
    return reply


def _said(reply: httpx.Response) -> str:
    text = " ".join(reply.text.split())[:500] or reply.reason_phrase
    return f"the server answered {reply.status_code} to {reply.request.method}: {text}"

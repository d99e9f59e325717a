"""The JSON routes of the Collections, Audit and Changes views."""

import heapq
from collections import Counter, deque
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
from fastapi import APIRouter, Response

from scanner_builtins.search import CatalogSet, open_catalogs
from scanner_core import AssetChange, Body
from scanner_web.replies import Skip, page_of, reply
from scanner_web.selection import is_unwritten

MAX_CHANGES = 200
DAYS_OF_CHANGES = 7


class _Volume(msgspec.Struct):
    collection_id: str
    asset_count: int = 0
    size: int | None = None


def routes(catalogs: Sequence[Path]) -> APIRouter:
    router = APIRouter(prefix="/api")
    cache: dict[str, tuple[object, Body]] = {}

    def answer(build: Callable[[CatalogSet], Body], name: str = "", key: object = None) -> Response:
        """A report with a `name` is built again only when a catalog or `key` changes."""
        if is_unwritten(catalogs):
            return reply(build(CatalogSet([])))
        with open_catalogs(catalogs) as opened:
            if not name:
                return reply(build(opened))
            if not (known := cache.get(name)) or known[0] != (opened.editions, key):
                known = cache[name] = (opened.editions, key), build(opened)
            return reply(known[1])

    @router.get("/collections")
    def collections() -> Response:
        return answer(_collections, "collections")

    @router.get("/audit")
    def audit(check: str = "", skip: Skip = 0) -> Response:
        return answer(partial(_audit, check=check, skip=skip))  # Accepting makes no new edition.

    @router.get("/changes")
    def changes() -> Response:
        since = str(datetime.now(UTC).date() - timedelta(DAYS_OF_CHANGES))
        return answer(partial(_changes, since=since), "changes", since)

    return router


def _collections(catalog: CatalogSet) -> Body:
    assets, sizes = Counter[str](), Counter[str]()
    decode = msgspec.json.Decoder(_Volume).decode
    for record in catalog.records("items"):
        item = decode(record.json)
        assets[item.collection_id] += item.asset_count
        if item.size is not None:
            sizes[item.collection_id] += item.size
    rows = [
        {"id": r.id, "assets": assets[r.id], "size": sizes.get(r.id)}
        | {key: r.body.get(key) for key in ("title", "description", "item_count", "extent")}
        for r in catalog.records("collections")
    ]
    return {"collections": rows}


def _audit(catalog: CatalogSet, check: str, skip: int) -> Body:
    def findings(*checks: str) -> Any:
        return chain.from_iterable(each.audit(checks) for each in catalog.members)

    page = page_of(findings(check) if check else findings(), skip)
    if not skip:
        counts = Counter((each.check, each.accepted) for each in findings())
        page["checks"] = [
            {"name": name, "open": counts[name, False], "accepted": counts[name, True]}
            for name in sorted({name for name, _ in counts})
        ]
    return page


def _changes(catalog: CatalogSet, since: str) -> Body:
    counts, latest = Counter[str](), deque[AssetChange](maxlen=MAX_CHANGES)
    for each in heapq.merge(*(m.changes(since) for m in catalog.members), key=lambda c: c.time):
        counts[each.change] += 1
        latest.append(each)
    return {"since": since, "counts": dict(counts), "latest": list(reversed(latest))}

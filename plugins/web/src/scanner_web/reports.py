"""The JSON routes of the Collections, Audit and Changes views."""

from collections import Counter
from collections.abc import Callable, Sequence
from datetime import UTC, datetime, timedelta
from functools import partial
from itertools import chain
from pathlib import Path

from fastapi import APIRouter, Response

from scanner_builtins.search import CatalogSet, open_catalogs
from scanner_core import Body
from scanner_web.replies import Skip, page_of, reply
from scanner_web.selection import is_unwritten

MAX_CHANGES = 200
DAYS_OF_CHANGES = 7


def routes(catalogs: Sequence[Path]) -> APIRouter:
    router = APIRouter(prefix="/api")

    def answer(build: Callable[[CatalogSet], Body]) -> Response:
        if is_unwritten(catalogs):
            return reply(build(CatalogSet([])))
        with open_catalogs(catalogs) as opened:
            return reply(build(opened))

    @router.get("/collections")
    def collections() -> Response:
        return answer(_collections)

    @router.get("/audit")
    def audit(check: str = "", skip: Skip = 0) -> Response:
        return answer(partial(_audit, checks=[check] if check else [], skip=skip))

    @router.get("/changes")
    def changes() -> Response:
        return answer(_changes)

    return router


def _collections(catalog: CatalogSet) -> Body:
    volumes = catalog.volumes()
    rows = [
        dict(zip(("id", "assets", "size"), (r.id, *volumes[r.id]), strict=True))
        | {key: r.body.get(key) for key in ("title", "description", "item_count", "extent")}
        for r in catalog.records("collections")
    ]
    return {"collections": rows}


def _audit(catalog: CatalogSet, checks: list[str], skip: int) -> Body:
    findings = chain.from_iterable(each.audit(checks, sort=False) for each in catalog.members)
    page = page_of(findings, skip)
    if not skip:
        counts = sum((each.count_audit() for each in catalog.members), Counter[tuple[str, bool]]())
        page["checks"] = [
            {"name": name, "open": counts[name, False], "accepted": counts[name, True]}
            for name in sorted({name for name, _ in counts})
        ]
    return page


def _changes(catalog: CatalogSet) -> Body:
    since = str(datetime.now(UTC).date() - timedelta(DAYS_OF_CHANGES))
    found = [each.latest_changes(since, MAX_CHANGES) for each in catalog.members]
    counts = sum((counts for counts, _ in found), Counter[str]())
    latest = sorted((each for _, some in found for each in some), key=lambda each: each.time)
    return {"since": since, "counts": dict(counts), "latest": latest[::-1][:MAX_CHANGES]}

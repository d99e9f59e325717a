"""The JSON routes of the search page."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

import fastapi
import msgspec
from fastapi import APIRouter, HTTPException, Request, Response

from scanner_builtins.search import (
    OWN_FIELDS,
    CatalogSet,
    Hit,
    Matches,
    Query,
    Search,
    open_catalogs,
    open_search,
)
from scanner_core import Body, Record, split_uri
from scanner_web.periods import histogram
from scanner_web.replies import from_token, reply, to_token

PAGE = 25
ASSETS_IN_PAGE = 100
MAX_FACETS = 24
MAX_VALUES = 2000
MAX_FOOTPRINTS = 300
_LONGEST_VALUE = 80
_NO_USE_TO_COUNT = {
    *("id", "item_id", "location", "filename", "size", "asset_count", "modified_time", "sha1"),
    *("datetime", "start_datetime", "end_datetime", "too_many_values", "time:gaps"),
    *("text_length", "created"),
}


class _Placed(msgspec.Struct):
    bbox: tuple[float, float, float, float]


def routes(catalogs: Sequence[Path]) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.get("/search")
    def search(
        request: Request,
        namespace: Literal["items", "assets"] = "items",
        text: str = "",
        time: str = "",
        bbox: str = "",
        where: str = "",
        sort: str = "",
        after: str = "",
    ) -> Response:
        if len(catalogs) == 1 and not catalogs[0].exists():  # The config has not been run yet.
            return reply({"all": 0, "total": 0, "records": []})
        given = request.query_params
        facets = {key[2:]: given.getlist(key) for key in given if key.startswith("f.")}
        query = Query(text=text, time=time or None, bbox=bbox or None, where=where or None)
        with open_search(catalogs, namespace) as search:
            search.facets()  # The page needs them all, so index them in one pass.
            unfaceted = search.find(query)
            chosen = {name: search.find(Query(facets={name: facets[name]})) for name in facets}
            matches = unfaceted.intersection(*chosen.values())
            order = [sort] if sort and matches else []
            hits = list(islice(search.hits(matches, text, order, from_token(after)), PAGE + 1))
            page: Body = {
                "total": len(matches),
                "records": [_with_snippet(hit, search.catalog) for hit in hits[:PAGE]],
                "next": to_token(hits[-2].place()) if hits[PAGE:] else None,
            }
            if not after:
                page |= {
                    "all": len(search.find()),
                    "facets": list(islice(_facets(search, unfaceted, chosen), MAX_FACETS)),
                    "histogram": histogram(search, matches, time),
                    "footprints": _footprints(search, matches),
                }
        return reply(page)

    @router.get("/item")
    def item(id: str, skip: Annotated[int, fastapi.Query(ge=0, le=10**9)] = 0) -> Response:
        with open_catalogs(catalogs) as opened:
            if (record := opened.get("items", id)) is None:
                raise HTTPException(404, f"there is no item '{id}'")
            assets = list(islice(opened.assets_of(id), skip, skip + ASSETS_IN_PAGE))
            return reply(_shown(record, opened) | {"assets": [_shown(a, opened) for a in assets]})

    return router


def _shown(record: Record, catalog: CatalogSet) -> Body:
    body = record.body
    return {
        "id": record.id,
        "body": catalog.as_published(body) if body["type"] == "asset" else body,
    }


def _with_snippet(hit: Hit, catalog: CatalogSet) -> Body:
    shown = _shown(hit.record, catalog)
    if snippet := hit.snippet():
        filename = split_uri(snippet.location)[1]
        shown["snippet"] = {"filename": filename, "page": snippet.page, "parts": snippet.parts}
    return shown


def _facets(search: Search, unfaceted: Matches, chosen: dict[str, Matches]) -> Iterator[Body]:
    """Count each facet under all choices but its own, so that its other values are still shown."""
    facets = search.catalog.declared_facets()
    named = ["collection_id", *(f"properties.{n}" if n in OWN_FIELDS else n for n in facets)]
    declared = {search.field(name, strict=False): at for at, name in enumerate(named)}
    matches, sizes = unfaceted.intersection(*chosen.values()), search.facets()
    reach = {
        name: search.having(name).intersection_cardinality(matches)
        for name, size in sizes.items()
        if size <= MAX_VALUES
        and name not in _NO_USE_TO_COUNT
        and (name in declared or "." not in name.removeprefix("properties."))
    }

    def order(name: str) -> tuple[bool, int, int]:
        return 2 * reach[name] < len(matches), declared.get(name, len(named)), -reach[name]

    for name in sorted(reach, key=order):
        distinguishes = reach[name] and (sizes[name] > 1 or reach[name] < len(matches))
        if distinguishes or name in chosen:
            rest = [each for other, each in chosen.items() if other != name]
            counts = search.counts(unfaceted.intersection(*rest), name, skip_long=True)
            if name in chosen or (counts and _is_category(counts, name in declared)):
                # As text, since a browser would round a long number.
                yield {"name": name, "values": [(str(value), n) for value, n in counts.items()]}


def _is_category(counts: dict[Any, int], is_declared: bool) -> bool:
    """Return whether a facet's values name groups, and are not prose or identifiers."""
    longest = max(len(str(value)) for value in islice(counts, 5))
    if max(counts.values()) > 1:
        return is_declared or longest <= _LONGEST_VALUE
    return is_declared and longest <= _LONGEST_VALUE // 2


def _footprints(search: Search, matches: Matches) -> Body:
    placed = matches & search.having("bbox")
    sample = search.sample(placed, MAX_FOOTPRINTS)
    boxes = Counter(msgspec.json.decode(record.json, type=_Placed).bbox for record in sample)
    return {"boxes": list(boxes), "sampled": boxes.total(), "total": len(placed)}

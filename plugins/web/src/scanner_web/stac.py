"""The STAC API: stac-fastapi's routes, answered from the catalog."""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from typing import Annotated, Any
from urllib.parse import quote

import attrs
import msgspec
from fastapi import APIRouter, FastAPI, HTTPException, Request, Response
from fastapi import Path as PathParameter
from pydantic import model_validator
from stac_fastapi.api.app import StacApi
from stac_fastapi.api.models import (
    EmptyRequest,
    ItemCollectionUri,
    create_get_request_model,
    create_post_request_model,
)
from stac_fastapi.api.routes import create_async_endpoint
from stac_fastapi.extensions import FilterExtension, SortExtension, TokenPaginationExtension
from stac_fastapi.extensions.filter import FilterConformanceClasses
from stac_fastapi.extensions.filter.client import BaseFiltersClient
from stac_fastapi.types.config import ApiSettings
from stac_fastapi.types.core import BaseCoreClient
from stac_fastapi.types.requests import get_base_url
from stac_fastapi.types.search import BaseSearchPostRequest

from scanner_builtins.search import CatalogSet, QueryError, open_catalogs, open_search
from scanner_core import Body, Record, load_config, nearest
from scanner_stac import PREVIEW, STAC_VERSION, StacMapping, stac_collection
from scanner_web import stac_search
from scanner_web.replies import from_token, reply, to_token

MAX_PAGE = 1000
MAX_ASSETS_IN_PAGE = 20_000
_JSON, _GEOJSON = "application/json", "application/geo+json"
_QUERYABLES = "http://www.opengis.net/def/rel/ogc/1.0/queryables"
_OF_ITEMS = ("bbox", "datetime", "limit", "filter", "filter-lang", "filter-crs", "sortby", "token")
_OF_SEARCH = (*_OF_ITEMS, "collections", "ids", "intersects")
_HARMLESS = ("f", "fields")
"""Clients send these to any API. They choose no items, so they can be ignored."""


def add_stac(app: FastAPI, catalog: Sequence[Path], configs: Sequence[Path]) -> None:
    """The landing page has the `id`, `title` and `description` of the first `stac` output."""
    outputs = (each for config in configs for each in load_config(config).outputs)
    root: Any = next((each.output for each in outputs if each.name == "stac"), None)
    filtering = FilterExtension(client=_Queryables(catalog))
    filtering.conformance_classes = [
        *filtering.conformance_classes,
        FilterConformanceClasses.BASIC_SPATIAL_FUNCTIONS,
        FilterConformanceClasses.CASE_INSENSITIVE_COMPARISON,
    ]
    sorting = SortExtension(
        # stac-fastapi would declare version 1.1, which pystac-client does not recognise.
        conformance_classes=[
            "https://api.stacspec.org/v1.0.0/item-search#sort",
            "https://api.stacspec.org/v1.0.0/ogcapi-features#sort",
        ]
    )
    extensions = [filtering, sorting, TokenPaginationExtension()]
    post_model = create_post_request_model(extensions, _SearchBody)
    client = _Client(catalog, post_model)
    if root:
        client.landing_page_id, client.title = root.id, root.title
        client.description = root.description or root.title
    StacApi(
        app=app,
        router=APIRouter(prefix="/stac"),
        settings=ApiSettings(
            _env_file=None,  # type: ignore[call-arg]
            stac_fastapi_title=client.title,
            stac_fastapi_description=client.description,
            stac_fastapi_version=app.version,
            stac_fastapi_landing_id=client.landing_page_id,
        ),
        stac_version=STAC_VERSION,
        client=client,
        extensions=extensions,
        search_get_request_model=create_get_request_model(extensions),
        search_post_request_model=post_model,
        items_get_request_model=create_get_request_model(extensions, ItemCollectionUri),
        middlewares=[],  # The usual ones let any site read the API, and trust proxy headers.
    )
    landing = create_async_endpoint(client.landing_page, EmptyRequest)
    app.add_api_route("/stac", landing, include_in_schema=False, response_model=None)

    @app.get("/stac/previews/{sha1}.png", include_in_schema=False)
    def preview(sha1: Annotated[str, PathParameter(pattern="^[0-9a-f]{40}$")]) -> Response:
        with open_catalogs(catalog) as opened:
            if png := opened.attachment(sha1, PREVIEW):
                return Response(png, media_type="image/png")
        raise HTTPException(404, "there is no such preview")


class _SearchBody(BaseSearchPostRequest):
    @model_validator(mode="before")
    @classmethod
    def _is_an_object(cls, body: Any) -> Any:
        if not isinstance(body, dict):
            raise ValueError("a search is a JSON object, sent as application/json")
        msgspec.json.encode(body)  # Refuses text that is not Unicode.
        _refuse_unknown((key for key in body if body[key] is not None), _OF_SEARCH)
        lone = {key: [body[key]] for key in ("collections", "ids") if type(body.get(key)) is str}
        return body | lone


class _Client(BaseCoreClient):
    def __init__(self, catalog: Sequence[Path], post_model: Any) -> None:
        description = "The items and collections of a Scanner catalog."
        super().__init__(landing_page_id="scanner", title="Scanner", description=description)
        self._catalog, self._post_model = catalog, post_model

    def landing_page(self, **kwargs: Any) -> Any:
        landing, root = super().landing_page(**kwargs), get_base_url(kwargs["request"])
        with open_catalogs(self._catalog) as catalog:
            ids = [record.id for record in catalog.records("collections")]
        landing["links"] += [_link("child", _collection_url(root, id)) for id in ids]
        return landing

    def all_collections(self, **kwargs: Any) -> Any:
        root = get_base_url(kwargs["request"])
        with open_catalogs(self._catalog) as catalog:
            found = [_collection(root, record) for record in catalog.records("collections")]
        links = [_link("self", f"{root}collections"), _link("root", root)]
        return reply({"collections": found, "links": links})

    def get_collection(self, collection_id: str, **kwargs: Any) -> Any:
        with open_catalogs(self._catalog) as catalog:
            record = _existing(catalog, collection_id)
        return reply(_collection(get_base_url(kwargs["request"]), record))

    def get_item(self, item_id: str, collection_id: str, **kwargs: Any) -> Any:
        with open_catalogs(self._catalog) as catalog:
            collection, record = _existing(catalog, collection_id), catalog.get("items", item_id)
            if record is None or record.body["collection_id"] != collection_id:
                raise HTTPException(404, f"'{collection_id}' has no item '{item_id}'")
            item = _item(get_base_url(kwargs["request"]), catalog, record, collection.body)
        return reply(item, kind=_GEOJSON)

    def item_collection(self, collection_id: str, *_: Any, **kwargs: Any) -> Any:
        _refuse_unknown(kwargs["request"].query_params, _OF_ITEMS)
        with open_catalogs(self._catalog) as catalog:
            _existing(catalog, collection_id)
        url = _collection_url(get_base_url(kwargs["request"]), collection_id)
        links = [_link("collection", url), _link("parent", url)]
        return self.get_search(collections=[collection_id], links=links, **kwargs)

    def get_search(self, *_: Any, **kwargs: Any) -> Any:
        request, links = kwargs.pop("request"), kwargs.pop("links", [])
        _refuse_unknown(request.query_params, _OF_SEARCH)
        text, language = kwargs.pop("filter_expr"), kwargs.pop("filter_lang")
        kwargs["filter-crs"] = kwargs.pop("filter_crs")
        kwargs["sortby"] = [
            # An unescaped plus sign arrives as a space.
            {"field": each.lstrip("+- "), "direction": "desc" if each[:1] == "-" else "asc"}
            for each in kwargs["sortby"] or ()
        ]
        try:
            kwargs["intersects"] = msgspec.json.decode(kwargs.get("intersects") or "null")
        except (msgspec.DecodeError, RecursionError) as error:
            raise QueryError(f"intersects is not GeoJSON: {error}") from error
        wanted = self._post_model(**kwargs)
        return self._search(request, wanted, stac_search.parse_filter(text, language), links)

    def post_search(self, search_request: Any, **kwargs: Any) -> Any:
        where = stac_search.parse_filter(search_request.filter_expr)
        return self._search(kwargs["request"], search_request, where, [])

    def _search(self, request: Request, wanted: Any, where: Any, links: list[Body]) -> Response:
        root, features, assets, last = get_base_url(request), list[Body](), 0, None
        links = [*links, _link("root", root), _link("self", str(request.url), _GEOJSON)]
        with open_search(self._catalog) as search:
            catalog = search.catalog
            collection = cache(
                lambda id: one.body if (one := catalog.get("collections", id)) else None
            )
            matches = stac_search.find(search, wanted, where)
            sort = stac_search.to_sort(wanted.sortby or ())
            for record in search.records(matches, sort, from_token(wanted.token)):
                is_full = len(features) >= min(wanted.limit or 10, MAX_PAGE)
                if last and (is_full or assets >= MAX_ASSETS_IN_PAGE):
                    links.append(_next(request, wanted, to_token(search.place(last, sort))))
                    break
                item = _item(root, catalog, record, collection(record.body["collection_id"]))
                features.append(item)
                assets, last = assets + len(item["assets"]), record
        counts = {"numberMatched": len(matches), "numberReturned": len(features)}
        page = {"type": "FeatureCollection", **counts, "features": features, "links": links}
        return reply(page, kind=_GEOJSON)


@attrs.define
class _Queryables(BaseFiltersClient):
    catalog: Sequence[Path]

    def get_queryables(self, collection_id: str | None = None, **kwargs: Any) -> dict[str, Any]:
        with open_search(self.catalog) as search:
            if collection_id is not None:
                _existing(search.catalog, collection_id)
            schema = stac_search.queryables(search, collection_id)
        return {"$id": str(kwargs["request"].url.replace(query="")), **schema}


def _refuse_unknown(names: Iterable[str], known: tuple[str, ...]) -> None:
    for name in names:
        if name not in (*known, *_HARMLESS):
            raise HTTPException(400, f"there is no parameter '{name[:40]}'. {nearest(name, known)}")


def _existing(catalog: CatalogSet, id: str) -> Record:
    if (record := catalog.get("collections", id)) is None:
        raise HTTPException(404, f"there is no collection '{id}'")
    return record


def _link(relation: str, url: str, kind: str = _JSON) -> Body:
    return {"rel": relation, "type": kind, "href": url}


def _collection_url(root: str, id: str) -> str:
    return f"{root}collections/{quote(id, safe='')}"


def _collection(root: str, record: Record) -> Body:
    url = _collection_url(root, record.id)
    links = [
        _link("self", url),
        _link("root", root),
        _link("parent", root),
        _link("items", f"{url}/items", _GEOJSON),
        _link(_QUERYABLES, f"{url}/queryables", "application/schema+json"),
    ]
    collection = stac_collection(record.id, record.body)
    return collection | {"links": links + collection["links"]}


@lru_cache(maxsize=16)
def _mapping(root: str) -> StacMapping:
    return StacMapping(
        item_href=lambda parent, id: f"{_collection_url(root, parent)}/items/{quote(id, safe='')}",
        preview_href=lambda _, sha1: f"{root}previews/{sha1}.png",
    )


def _item(root: str, catalog: CatalogSet, record: Record, collection: Body | None) -> Body:
    assets = (catalog.as_published(each.body) for each in catalog.assets_of(record.id))
    item = _mapping(root).item(record.id, record.body, assets, collection)
    # A client would resolve a bare path against this server, which does not serve files.
    for asset in item["assets"].values():
        asset["href"] = "file://" * asset["href"].startswith("/") + asset["href"]
    url = _collection_url(root, item["collection"])
    item["links"][:0] = [
        _link("self", f"{url}/items/{quote(record.id, safe='')}", _GEOJSON),
        _link("root", root),
        _link("parent", url),
        _link("collection", url),
    ]
    return item


def _next(request: Request, wanted: Any, token: str) -> Body:
    if request.method == "GET":
        url = request.url.include_query_params(token=token)
        return _link("next", str(url), _GEOJSON) | {"method": "GET"}
    body = wanted.model_dump(mode="json", by_alias=True, exclude_none=True) | {"token": token}
    return _link("next", str(request.url), _GEOJSON) | {"method": "POST", "body": body}

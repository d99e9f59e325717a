"""The one mapping from records to STAC. Listeners add the extensions."""

import base64
from collections.abc import Callable, Iterable
from functools import cache, lru_cache
from typing import Any
from urllib.parse import quote

from scanner_builtins.aggregators.instants import midpoint, seconds
from scanner_builtins.outputs.aliases import without_aliases
from scanner_builtins.outputs.selection import Selection
from scanner_core import Body, Facets, time_range
from scanner_stac import omissions
from scanner_stac.extensions import extender
from scanner_stac.fields import BAND_FIELDS, has_rule, is_valid, stac_name, stac_summaries
from scanner_stac.geometry import item_geometry
from scanner_stac.keys import asset_keys, clashing_keys
from scanner_stac.links import resolve_item_links, to_href

STAC_VERSION = "1.1.0"
PREVIEW = "preview"
"""The name of the attachment that holds a content's preview, and of the facet that says so."""
_TIMES = ("datetime", "start_datetime", "end_datetime")
_NO_TIME = "1970-01-01T00:00:00Z"
_OWN_IN_COLLECTION = ("type", "item_count", "summaries", "extent")
_ON_ASSETS = ("bands", "eo:bands", "alternate", *BAND_FIELDS)
_ONE_PASS = 2 * 3600
"""Seconds. A scene or an orbit takes less."""

Stac = dict[str, Any]
_Field = tuple[str, bool]
"""The name of a facet that is published, and whether STAC has a rule for its value."""


def stac_catalog(id: str, title: str, description: str) -> Stac:
    """Return a root catalog."""
    head = {"type": "Catalog", "stac_version": STAC_VERSION, "id": id}
    return head | {"title": title, "description": description, "links": []}


def stac_collection(id: str, body: Body) -> Stac:
    """Return a collection record as a STAC Collection. An unknown extent is an open one."""
    return _default_mapping().collection(id, body)


def stac_item(id: str, body: Body, assets: Iterable[Body], collection: Body | None) -> Stac:
    """Return an item record, with its assets' and its collection's bodies, as a STAC Item.

    It is valid once the caller adds a link whose `rel` is `collection`.
    """
    return _default_mapping().item(id, body, assets, collection)


def collection_range(collection: Body | None) -> list[str | None] | None:
    """Return the range that a collection lends to its items that have no time."""
    temporal = (collection or {}).get("extent", {}).get("temporal")
    return list(temporal["interval"][0]) if temporal else None


def data_url(png: bytes | None) -> str | None:
    """Return a preview as an `href` that holds it, for outputs that have no place for a file."""
    return f"data:image/png;base64,{base64.b64encode(png).decode()}" if png else None


class StacMapping:
    """The mapping with one output's choices.

    `item_href` takes the ids of a collection and an item, and `preview_href` an item's id and a
    content's SHA-1.
    """

    def __init__(
        self,
        selection: Selection | None = None,
        item_href: Callable[[str, str], str] = lambda _, id: f"./{quote(id, safe='')}",
        preview_href: Callable[[str, str], str | None] = lambda _, sha1: None,
    ) -> None:
        self._selection = selection or Selection()
        self._item_href, self._preview_href = item_href, preview_href
        self._named = frozenset(self._selection.include)
        self._layout = lru_cache(maxsize=1024)(self._item_layout)
        self._in_asset = cache(self._asset_field)
        self._extend = extender()
        self.clashes: dict[str, str] | None = None
        """If it is set, it gains a message for each item whose assets would share a key."""

    def collection(self, id: str, body: Body) -> Stac:
        body = self._selection.body(body)
        given = {name: value for name, value in body.items() if name not in _OWN_IN_COLLECTION}
        if isinstance(keywords := given.get("keywords"), str):
            given["keywords"] = [keywords]
        extent = body.get("extent", {})
        summaries = {
            name: values
            for name, values in body.get("summaries", {}).items()
            if name in self._named or not _is_omitted_summary(name, values)
        }
        fields = {stac_name(name, value, "collection"): value for name, value in given.items()}
        collection = {
            "type": "Collection",
            "stac_version": STAC_VERSION,
            "stac_extensions": list(dict.fromkeys(fields.pop("stac_extensions", ()))),
            "id": id,
            "description": fields.get("title", id),
            "license": "other",
            **fields,
            "extent": {
                "spatial": extent.get("spatial", {"bbox": [[-180.0, -90.0, 180.0, 90.0]]}),
                "temporal": extent.get("temporal", {"interval": [[None, None]]}),
            },
            "summaries": stac_summaries(summaries),
        }
        collection["links"] = list(collection.pop("links", ()))
        self._extend("stac_collection", collection, body, ())
        return collection

    def item(self, id: str, body: Body, assets: Iterable[Body], collection: Body | None) -> Stac:
        whole = members = list(assets)
        for member in whole:
            if "link_target" in member:
                whole = members = without_aliases(whole)
                break
        keys = asset_keys(id, body["collection_id"], whole)
        if len(set(keys)) < len(keys):
            keys, message = clashing_keys(keys, whole)
            if self.clashes is not None:
                self.clashes[id] = message
        if self._selection:
            body, members = self._selection.body(body), list(map(self._selection.body, whole))
        facets = shared = body["properties"]
        times = time_range(facets)
        properties = _item_times(times, facets, members, collection)
        fields, per_file = self._layout(tuple(facets))
        self._add_fields(properties, facets, fields)
        if per_file:
            shared = {name: value for name, value in facets.items() if name not in per_file}
        documents, pairs = {}, []
        for key, member, unselected in zip(keys, members, whole, strict=True):
            documents[key] = asset = self._asset(member, unselected["properties"], shared, times)
            pairs.append((asset, member))
        item = {
            "type": "Feature",
            "stac_version": STAC_VERSION,
            "stac_extensions": [],
            "id": id,
            "collection": body["collection_id"],
            "geometry": None,
        }
        if box := body.get("bbox"):
            item["geometry"], item["bbox"] = item_geometry(body.get("geometry"), box), box
        item["properties"], item["assets"] = properties, documents
        item["links"] = _item_links(facets["links"], properties) if "links" in facets else []
        if "assets" in facets:
            pairs += _add_other_assets(facets["assets"], item)
        if PREVIEW in facets:
            self._add_thumbnail(item, whole)
        self._extend("stac_item", item, body, pairs)
        if item["links"]:
            resolve_item_links(item["links"], lambda to: self._item_href(item["collection"], to))
        return item

    def _asset(
        self, body: Body, unselected: Facets, shared: Facets, item_times: tuple[str, str] | None
    ) -> Stac:
        """Return an asset with the facets that its item lacks."""
        facets = body["properties"]
        asset = {
            "href": body.get("href") or to_href(body["location"]),
            "title": body.get("asset_title") or body["filename"],
        }
        if type(kind := unselected.get("media_type") or unselected.get("mimetype")) is str:
            asset["type"] = kind
        asset["roles"] = body.get("roles") or body.get("categories") or ["data"]
        if "modified_time" in body:
            asset["updated"] = body["modified_time"]
        if (times := time_range(facets)) and times != item_times:
            asset["start_datetime"], asset["end_datetime"] = times
        own = []
        for name, value in facets.items():
            if shared.get(name) != value and (field := self._in_asset(name)):
                own.append(field)
        if own:
            self._add_fields(asset, facets, own)
        return asset

    def _add_fields(self, document: Stac, facets: Facets, fields: Iterable[_Field]) -> None:
        for name, is_checked in fields:
            if (kind := type(value := facets[name])) is str:
                is_omitted = ("/" in value or "\\" in value) and omissions.holds_path(value)
            else:
                is_omitted = kind is list and omissions.is_omitted_list(value)
            if not is_omitted or name in self._named:
                document[stac_name(name, value) if is_checked else name] = value

    def _item_layout(self, names: tuple[str, ...]) -> tuple[list[_Field], set[str]]:
        """Return those of an item's facets that it shows, and those that its assets repeat."""
        per_file = set(filter(_is_per_file, names))
        hidden = per_file - self._named.difference(_ON_ASSETS)
        return [f for name in names if name not in hidden and (f := self._field(name))], per_file

    def _asset_field(self, name: str) -> _Field | None:
        return None if name == "media_type" else self._field(name)

    def _field(self, name: str) -> _Field | None:
        if name in (*_TIMES, "links", "assets", PREVIEW):
            return None
        if omissions.HISTORY.fullmatch(name) and name not in self._named:
            return None
        return name, has_rule(name)

    def _add_thumbnail(self, item: Stac, members: list[Body]) -> None:
        """Add the preview of the first data asset that has one, unless a thumbnail is there."""
        assets = item["assets"]
        if "thumbnail" in assets or any(
            "thumbnail" in each.get("roles", ()) for each in assets.values()
        ):
            return
        shown = [
            (("visual" not in asset["roles"], "data" not in asset["roles"]), facets["sha1"])
            for asset, member in zip(assets.values(), members, strict=False)
            if (facets := member["properties"]).get(PREVIEW) and "sha1" in facets
        ]
        if shown and (href := self._preview_href(item["id"], min(shown, key=lambda s: s[0])[1])):
            assets["thumbnail"] = {"href": href, "type": "image/png", "roles": ["thumbnail"]}


_default_mapping = cache(StacMapping)


def _is_per_file(name: str) -> bool:
    return name in _ON_ASSETS or bool(omissions.PER_FILE.fullmatch(name))


def _is_omitted_summary(name: str, values: Any) -> bool:
    if omissions.HISTORY.fullmatch(name) or omissions.PER_FILE.fullmatch(name):
        return True
    return isinstance(values, list) and omissions.is_omitted_list(values)


def _item_links(given: Any, properties: Facets) -> list[Body]:
    """Return the links in the facet `links`. A value that is no link is kept as a property."""
    links = [given] if isinstance(given, dict) else given
    if is_valid("links", links, "collection"):
        return [dict(link) for link in links]
    properties["scanner:links"] = given
    return []


def _add_other_assets(given: Any, item: Stac) -> list[tuple[Stac, Body]]:
    """Add the assets in the facet `assets`, which are no files of the catalog. Return them.

    Where the files of an item disagree, the item has a list. What cannot be added stays a property.
    """
    added, rest = list[Stac](), []
    for each in given if isinstance(given, list) else [given]:
        if is_valid("assets", each, "collection") and item["assets"].keys().isdisjoint(each):
            assets = {key: dict(asset) for key, asset in each.items()}
            item["assets"] |= assets
            added += assets.values()
        else:
            rest.append(each)
    if rest:
        item["properties"]["scanner:assets"] = rest if isinstance(given, list) else given
    return [(asset, {"properties": {}}) for asset in added]


def _item_times(
    times: tuple[str, str] | None, facets: Facets, assets: list[Body], collection: Body | None
) -> Facets:
    # STAC needs an end. That of a range which is `ongoing` is the last second of the year 9999.
    if times:
        return _times(*times, facets.get("datetime"))
    start, end = collection_range(collection) or (None, None)
    ongoing = {} if end else {"ongoing": True}
    if lent := time_range({"start_datetime": start, "end_datetime": end} | ongoing):
        return _times(*lent) | ongoing | {"scanner:time_source": "collection"}
    if modified := [each["modified_time"] for each in assets if "modified_time" in each]:
        return _times(min(modified), max(modified)) | {"scanner:time_source": "modified_time"}
    return _times(_NO_TIME, _NO_TIME) | {"scanner:time_source": "none"}


def _times(start: str, end: str, instant: str | None = None) -> Facets:
    if start == end:
        instant = start
    elif not instant and _is_short(start, end):  # A longer range has no representative time.
        instant = midpoint(start, end)
    return {"datetime": instant, "start_datetime": start, "end_datetime": end}


def _is_short(start: str, end: str) -> bool:
    is_near = start[:10] == end[:10] or (start[11:13] >= "22" and end[11:13] < "02")
    return is_near and seconds(end) - seconds(start) <= _ONE_PASS

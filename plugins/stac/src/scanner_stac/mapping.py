"""The one mapping from records to STAC."""

import re
from collections import Counter
from collections.abc import Container, Iterable
from typing import Any
from urllib.parse import quote

from scanner_core import Body, Facets, box_geometry, listeners, time_range, uri_to_path
from scanner_stac.extensions import (
    datacube_fields,
    extensions_of,
    file_fields,
    is_cube,
    projection_fields,
)
from scanner_stac.fields import stac_fields, stac_summaries

STAC_VERSION = "1.1.0"
_TIMES = ("datetime", "start_datetime", "end_datetime")
_CUBE = ("dimensions", "variables")
_NO_TIME = "1970-01-01T00:00:00Z"
_PLAIN_PATH = re.compile(r"[\w/.~@+,=-]*")
_LONE_PERCENT = re.compile("%(?![0-9A-Fa-f]{2})")
_OWN_IN_COLLECTION = ("type", "item_count", "summaries", "extent")

Stac = dict[str, Any]


def stac_catalog(id: str, title: str, description: str) -> Stac:
    """Give a root catalog."""
    head = {"type": "Catalog", "stac_version": STAC_VERSION, "id": id}
    return head | {"title": title, "description": description, "links": []}


def stac_collection(id: str, body: Body) -> Stac:
    """Give a collection record as a STAC Collection. An unknown extent is an open one."""
    given = _without(body, _OWN_IN_COLLECTION)
    if isinstance(keywords := given.get("keywords"), str):
        given["keywords"] = [keywords]
    fields, summaries = stac_fields(given), stac_summaries(body.get("summaries", {}))
    extent = body.get("extent", {})
    collection = {
        "type": "Collection",
        "stac_version": STAC_VERSION,
        "stac_extensions": extensions_of([fields, summaries]),
        "id": id,
        "description": fields.get("title", id),
        "license": "other",
        **fields,
        "extent": {
            "spatial": extent.get("spatial", {"bbox": [[-180.0, -90.0, 180.0, 90.0]]}),
            "temporal": extent.get("temporal", {"interval": [[None, None]]}),
        },
        "summaries": summaries,
        "links": [],
    }
    listeners().extend_document(
        format="stac_collection", document=collection, record=body, assets=()
    )
    return collection


def stac_item(id: str, body: Body, assets: Iterable[Body], collection: Body | None) -> Stac:
    """Give an item record, with its assets' and its collection's bodies, as a STAC Item.

    It is valid once the caller adds a link whose `rel` is `collection`.
    """
    members, facets = list(assets), body["properties"]
    counts: Counter[str] = Counter()
    by_key = {}
    for member in members:
        # Keys recur from item to item, unlike file names: each is a column in GeoParquet.
        role = (member.get("categories") or ["data"])[0]
        while (key := f"{role}-{counts[role] + 1}" if counts[role] else role) in by_key:
            counts[role] += 1
        counts[role] += 1
        by_key[key] = _asset(member, facets)
    properties = _item_times(facets, members, collection) | _fields(facets)
    properties.pop("bands", None)  # STAC describes bands where they are: on the assets.
    if cubes := [each["properties"] for each in members if is_cube(each["properties"])]:
        properties = _without(properties, _CUBE) | datacube_fields(body, cubes)
    item = {
        "type": "Feature",
        "stac_version": STAC_VERSION,
        "stac_extensions": extensions_of([properties, *by_key.values()]),
        "id": id,
        "collection": body["collection_id"],
        "geometry": None,
    }
    if box := body.get("bbox"):
        item |= {"geometry": body.get("geometry") or box_geometry(box), "bbox": box}
    item |= {"properties": properties, "assets": by_key, "links": []}
    pairs = list(zip(by_key.values(), members, strict=True))
    listeners().extend_document(format="stac_item", document=item, record=body, assets=pairs)
    return item


def collection_range(collection: Body | None) -> list[str | None] | None:
    """Give the range that a collection lends to its items that have no time."""
    temporal = (collection or {}).get("extent", {}).get("temporal")
    return list(temporal["interval"][0]) if temporal else None


def _item_times(facets: Facets, assets: list[Body], collection: Body | None) -> Facets:
    # STAC needs an end. That of a range which is `ongoing` is the last second of the year 9999.
    if times := time_range(facets):
        return _times(*times, facets.get("datetime"))
    start, end = collection_range(collection) or (None, None)
    ongoing = {} if end else {"ongoing": True}
    if lent := time_range({"start_datetime": start, "end_datetime": end} | ongoing):
        return _times(*lent) | ongoing | {"scanner:time_source": "collection"}
    if modified := [each["modified_time"] for each in assets if "modified_time" in each]:
        return _times(min(modified), max(modified)) | {"scanner:time_source": "modified_time"}
    return _times(_NO_TIME, _NO_TIME) | {"scanner:time_source": "none"}


def _times(start: str, end: str, instant: str | None = None) -> Facets:
    instant = start if start == end else instant
    return {"datetime": instant, "start_datetime": start, "end_datetime": end}


def _fields(facets: Facets) -> Facets:
    return stac_fields(_without(facets, _TIMES)) | projection_fields(facets)


def _without(facets: Facets, names: Container[str]) -> Facets:
    return {name: value for name, value in facets.items() if name not in names}


def _asset(body: Body, shared: Facets) -> Stac:
    """Give an asset with what the extensions know of it, and the facets that its item lacks."""
    facets = body["properties"]
    asset = {"href": body.get("href") or _href(body["location"]), "title": body["filename"]}
    if isinstance(kind := facets.get("media_type") or facets.get("mimetype"), str):
        asset["type"] = kind
    asset["roles"] = body.get("categories") or ["data"]
    if "modified_time" in body:
        asset["updated"] = body["modified_time"]
    if (times := time_range(facets)) and times != time_range(shared):
        asset["start_datetime"], asset["end_datetime"] = times
    own = {name: value for name, value in facets.items() if shared.get(name) != value}
    if "bands" in facets:
        own["bands"] = facets["bands"]
    told = ("media_type", *_CUBE) if is_cube(facets) else ("media_type",)
    return asset | _fields(_without(own, told)) | file_fields(body)


def _href(location: str) -> str:
    """Give a location as it is where that is a valid link, since most readers open it so."""
    if location.startswith(("http://", "https://")):
        # This is a URL already, with its own escapes and query.
        url = _LONE_PERCENT.sub("%25", uri_to_path(location))
        return quote(url, safe="%/:?#[]@!$&'()*+,;=", errors="surrogateescape")
    if not location.startswith("/") or _PLAIN_PATH.fullmatch(location):
        return location
    return "file://" + quote(uri_to_path(location), errors="surrogateescape")

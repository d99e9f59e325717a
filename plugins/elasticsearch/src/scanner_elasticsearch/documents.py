"""Records as documents, and the mapping that makes them searchable."""

from typing import Any

from scanner_core import Body, Feed, Namespace, Record, as_text, leaves, time_range

ADDED = "_scanner"
"""The one field that a document has beyond its record's body."""

_THINNEST = 1e-6
"""Degrees. The servers round to about a tenth of this, and OpenSearch refuses a box of no area."""

# Lucene takes terms of 32,766 bytes, and a character has up to four.
_LONGEST_TERM = 8191
_KEYWORD = {"type": "keyword", "ignore_above": _LONGEST_TERM}
_KEYWORDS = ("type", "location", "filename", "extension", "categories", "item_id", "collection_id")

ADDED_MAPPING: dict[str, Any] = {
    "properties": {
        ADDED: {
            "properties": {
                "catalog": {"type": "keyword"},
                "namespace": {"type": "keyword"},
                "delivery": {"type": "long"},
                "facets": _KEYWORD,
                "start": {"type": "date"},
                "end": {"type": "date"},
                "box": {"type": "geo_shape"},
                "text": {"type": "text"},
            }
        }
    }
}
DEFAULT_MAPPING: dict[str, Any] = {
    "dynamic": False,
    "properties": {
        **dict.fromkeys(_KEYWORDS, _KEYWORD),
        **{name: {"type": "long"} for name in ("size", "asset_count", "item_count")},
        "modified_time": {"type": "date"},
        **{name: {"type": "object", "enabled": False} for name in ("properties", "summaries")},
        **ADDED_MAPPING["properties"],
    },
}


def document(
    body: Body, namespace: Namespace, catalog_id: str, delivery: int, is_row: bool = False
) -> Body:
    """Add to a body who wrote it and when, and its facets, time and box in indexable forms."""
    if is_row:
        facets, times, box = body, None, None
    elif namespace == "collections":
        extent = body.get("extent", {})
        facets = body.get("summaries", {})
        start, end = extent.get("temporal", {}).get("interval", [(None, None)])[0]
        times = time_range({"start_datetime": start, "end_datetime": end, "ongoing": not end})
        box = extent["spatial"]["bbox"][0] if "spatial" in extent else None
    else:
        facets = body.get("properties", {})
        times, box = time_range(facets), body.get("bbox")
    terms = []
    for name, value in facets.items():
        if type(value) is str:
            terms.append(f"{name}={value}")
        else:
            terms.extend({f"{key}={as_text(each)}": None for key, each in leaves(name, value)})
    added: Body = {"catalog": catalog_id, "namespace": namespace, "delivery": delivery}
    added["facets"] = terms
    if times:
        added["start"], added["end"] = times
    if box:
        added["box"] = _envelope(*box)
    body[ADDED] = added
    return body


def texts_of(record: Record, namespace: Namespace, feed: Feed) -> list[str]:
    """Return the text of an asset, or the distinct texts of an item's assets."""
    if namespace == "collections" or feed.columns is not None:
        return []
    assets = feed.assets_of(record.id) if namespace == "items" else [record]
    sha1s = (asset.body.get("properties", {}).get("sha1") for asset in assets)
    distinct = dict.fromkeys(sha1 for sha1 in sha1s if isinstance(sha1, str))
    texts = (feed.attachment(sha1, "text") for sha1 in distinct)
    return [text.decode(errors="replace") for text in texts if text]


def _envelope(west: float, south: float, east: float, north: float) -> Body:
    """Unlike a polygon, an envelope means one thing however wide, and may cross 180."""
    if 0 <= east - west < _THINNEST:
        west, east = max(west - _THINNEST, -180), min(east + _THINNEST, 180)
    if north - south < _THINNEST:
        south, north = max(south - _THINNEST, -90), min(north + _THINNEST, 90)
    return {"type": "envelope", "coordinates": [[west, north], [east, south]]}

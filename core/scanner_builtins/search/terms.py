"""The fields and values by which a record can be found.

A key is a name in `fields(record)`. Its value has one field, or a dotted one for each nested key.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import accumulate

import msgspec

from scanner_builtins.aggregators.merging import TOO_MANY
from scanner_builtins.search.catalog_set import CatalogSet
from scanner_builtins.search.merged_collection import is_range
from scanner_core import Body, Record, digest, leaves, time_range

Value = str | int | float
Terms = dict[str, dict[Value, list[int]]]
"""The numbers of the records that hold each value of each field."""

START, END = "start_datetime", "end_datetime"
EDGES = WEST, SOUTH, EAST, NORTH = "bbox:west", "bbox:south", "bbox:east", "bbox:north"
"""EAST goes on past 180 where a box crosses the antimeridian."""
GAPS = "time:gaps"
"""Each period that an item lacks, as `FIRST/LAST`."""
ASSET_FIELDS = frozenset(("location", "filename", "extension", "modified_time", "categories"))
OWN_FIELDS = ASSET_FIELDS | {"id", "item_id", "collection_id", "size", "asset_count", "item_count"}
"""A facet with one of these names is the field `properties.NAME`."""
TIME_KEYS = START, END, "datetime", "ongoing"
TOO_MANY_KEY = f'"{TOO_MANY}"'.encode()
LONGEST_TERM = 500
_MADE_FROM = {**dict.fromkeys(EDGES, "bbox"), "geometry.type": "geometry", GAPS: "gaps"}
"""The key of the body from which `fields` makes a key with another name."""


def keys_of(fields: Iterable[str]) -> set[str]:
    """Return the keys that may have some fields: `a.b` is under the key `a` or `a.b`."""
    return {key for field in fields for key in accumulate(field.split("."), "{}.{}".format)}


def json_keys_of(key: str) -> set[str]:
    """Return the keys of a body, or of its `properties`, from which `fields` makes a key."""
    if key in (START, END):
        return set(TIME_KEYS)
    return {key, _MADE_FROM.get(key, key.removeprefix("properties."))}


def with_asset_values(
    catalogs: CatalogSet, records: Iterable[tuple[int, Record]], keys: Collection[str] | None
) -> Iterator[tuple[int, Record]]:
    """Follow each item with the values that it has too many of to hold, from its assets.

    If `keys` are given, assets are read only where one of those needs them.
    """
    for number, record in records:
        yield number, record
        if TOO_MANY_KEY not in record.json:
            continue
        names = record.body.get(TOO_MANY, ())
        names = [name for name in names if name != "datetime"]  # The item's range covers it.
        if keys is not None:
            names = [name for name in names if name in keys or f"properties.{name}" in keys]
        for asset in catalogs.assets_of(record.id) if names else ():
            facets = asset.body["properties"]
            values = {name: facets[name] for name in names if name in facets}
            yield number, Record(record.id, msgspec.json.encode({"properties": values}))


def terms(records: Iterable[tuple[int, Record]], keys: Collection[str] | None = None) -> Terms:
    """Return the terms of some records: under some keys, or else under all."""
    found: Terms = defaultdict(lambda: defaultdict(list))
    for number, record in records:
        held = fields(record)
        for key, value in held.items() if keys is None else ((k, held.get(k)) for k in keys):
            if type(value) is str:
                found[key][value].append(number)
            else:
                for field, each in leaves(key, value):
                    found[field][_term(each)].append(number)
    return found


def fields(record: Record) -> Body:
    """Return a record's facets and its own fields in one mapping."""
    body = record.body
    if body.pop("type", None) == "collection":
        body = _like_an_item(body)
    facets: Body = body.pop("properties", {})
    if times := time_range(facets):
        facets[START], facets[END] = times
    for name in OWN_FIELDS.intersection(facets):
        facets[f"properties.{name}"] = facets.pop(name)
    if gaps := body.pop("gaps", None):
        facets[GAPS] = list(map("/".join, gaps))
    if box := body.pop("bbox", None):
        west, south, east, north = box
        facets.update(zip(EDGES, (west, south, east + 360 * (west > east), north), strict=True))
    if geometry := body.pop("geometry", None):
        facets["geometry.type"] = geometry.get("type")
    facets.update(body, id=record.id)
    if facets.get("item_id") == record.id:
        del facets["item_id"]
    return facets


def facets_of(record: Record, held: Terms, named: Mapping[str, str]) -> Body:
    """Return a record's facets and box, and some of its terms under other names."""
    box = record.body.get("bbox")
    values = {name: list(held[field]) for name, field in named.items() if held[field]}
    return fields(record) | {"bbox": box} | {n: v if v[1:] else v[0] for n, v in values.items()}


def rank(value: Value) -> tuple[bool, Value]:
    """Return a sort key that orders values as SQLite does: numbers before text."""
    return isinstance(value, str), value


def is_long(value: Value) -> bool:
    return type(value) is str and len(value) > LONGEST_TERM


def abbreviated(value: Value) -> Value:
    """Return a value as the index holds it. A long text is cut short, and ends in its digest."""
    return f"{str(value)[:LONGEST_TERM]}{digest(value)}" if is_long(value) else value


def _term(value: Value) -> Value:
    if isinstance(value, bool):
        return str(value).lower()
    return float(value) if isinstance(value, int) and abs(value) >= 2**63 else value


def _like_an_item(body: Body) -> Body:
    extent, facets = body.pop("extent", {}), body.pop("summaries", {})
    for name in (START, END, "datetime"):
        facets.pop(name, None)
    for name, summary in list(facets.items()):
        if is_range(summary):
            facets[name] = [summary["minimum"], summary["maximum"], summary]
    if "temporal" in extent:
        facets[START], facets[END] = extent["temporal"]["interval"][0]
        if facets[END] is None:
            facets["ongoing"] = True
    return body | {"properties": facets, "bbox": extent.get("spatial", {}).get("bbox", [None])[0]}

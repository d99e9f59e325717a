"""The fields and values by which a record can be found."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping

import msgspec

from scanner_builtins.aggregators.merging import TOO_MANY
from scanner_core import Body, Catalog, Record, leaves, time_range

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
_TOO_MANY_KEY = f'"{TOO_MANY}"'.encode()


def with_asset_values(
    catalog: Catalog, records: Iterable[tuple[int, Record]], only: Collection[str] | None = None
) -> Iterator[tuple[int, Record]]:
    """Follow each item with the values that it has too many of to hold, from its assets.

    If `only` names some fields, assets are read only where one of those needs them.
    """
    for number, record in records:
        yield number, record
        if _TOO_MANY_KEY not in record.json:
            continue
        names = record.body.get(TOO_MANY, ())
        names = [name for name in names if name != "datetime"]  # The item's range covers it.
        if only is not None:
            names = [name for name in names if any(_is_part(field, name) for field in only)]
        for asset in catalog.assets_of(record.id) if names else ():
            facets = asset.body["properties"]
            values = {name: facets[name] for name in names if name in facets}
            yield number, Record(record.id, msgspec.json.encode({"properties": values}))


def _is_part(field: str, facet: str) -> bool:
    return f"{field}.".startswith((f"{facet}.", f"properties.{facet}."))


def terms(records: Iterable[tuple[int, Record]]) -> Terms:
    found: Terms = defaultdict(lambda: defaultdict(list))
    for number, record in records:
        for field, value in fields(record).items():
            if type(value) is str:
                found[field][value].append(number)
            else:
                for name, each in leaves(field, value):
                    found[name][_term(each)].append(number)
    return found


def fields(record: Record) -> Body:
    """Put a record's facets and its own fields side by side."""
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
    """Order values as SQLite does: numbers before text."""
    return isinstance(value, str), value


def _term(value: Value) -> Value:
    if isinstance(value, bool):
        return str(value).lower()
    return float(value) if isinstance(value, int) and abs(value) >= 2**63 else value


def _like_an_item(body: Body) -> Body:
    extent, facets = body.pop("extent", {}), body.pop("summaries", {})
    for name in (START, END, "datetime"):
        facets.pop(name, None)
    if "temporal" in extent:
        facets[START], facets[END] = extent["temporal"]["interval"][0]
        if facets[END] is None:
            facets["ongoing"] = True
    return body | {"properties": facets, "bbox": extent.get("spatial", {}).get("bbox", [None])[0]}

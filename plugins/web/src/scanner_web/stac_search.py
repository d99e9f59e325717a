"""A STAC search in the terms of `scanner_builtins.search`."""

from collections.abc import Iterable
from functools import lru_cache, partial
from typing import Any

import msgspec
import shapely
from shapely.errors import ShapelyError

from scanner_builtins import cql
from scanner_builtins.cql import Condition, Op, Property, Shape
from scanner_builtins.search import OWN_FIELDS, Matches, Query, QueryError, Search, to_span
from scanner_core import Body, Record, box_geometry
from scanner_stac import stac_item

_CRS = "http://www.opengis.net/def/crs/OGC/1.3/CRS84"
_MOST_LISTED = 100
_TIME = {"type": "string", "format": "date-time"}
_OWN_QUERYABLES = {
    "id": {"type": "string"},
    "collection": {"type": "string"},
    "geometry": {"format": "geometry-any"},
    "datetime": _TIME | {"description": "If null, the start. In T_ functions, the whole range."},
    "start_datetime": _TIME,
    "end_datetime": _TIME,
}


def parse_filter(given: Any, language: str | None = None) -> Condition | None:
    if given is None:
        return None
    return cql.parse_json(given) if language == "cql2-json" else cql.parse(given)


def find(search: Search, wanted: Any, where: Condition | None) -> Matches:
    """Return the items for the body of a POST to `/search`, with its filter already parsed."""
    if wanted.filter_crs not in (None, _CRS):
        raise QueryError(f"the only filter-crs is {_CRS}")
    conditions = [] if where is None else [_translated(search, where)]
    named = {"collection_id": wanted.collections, "id": wanted.ids}
    if wanted.intersects:
        shape = Shape.of(wanted.intersects.model_dump(mode="json", exclude_none=True))
        conditions.append(Op("s_intersects", (Property("geometry"), shape)))
    if len(box := wanted.bbox or []) == 6:
        conditions.append(box[2] <= 0 <= box[5])  # Flat geometries are at elevation 0.
        box = box[:2] + box[3:5]
    query = Query(
        facets={name: values for name, values in named.items() if values},
        bbox=box or None,
        where=Op("and", tuple(conditions)) if conditions else None,
    )
    matches = search.find(query, strict=False, meets=partial(_meets, {}))
    return _in_time(search, matches, wanted.datetime.upper()) if wanted.datetime else matches


def to_sort(sortby: Iterable[Any]) -> list[str]:
    return ["-" * (each.direction == "desc") + _facet(each.field) for each in sortby]


def queryables(search: Search, collection: str | None) -> Body:
    """Return the JSON Schema of what a filter may name."""
    matches = search.find(Query(facets={"collection_id": collection} if collection else {}))
    properties: Body = {}
    for name, size in search.facets().items():
        if name != "collection_id" and (held := search.having(name) & matches):
            schema = properties["scanner:id" if name == "properties.id" else name] = {}
            if size <= _MOST_LISTED:
                schema |= _schema(list(search.counts(held, name)))
    return {
        "$schema": "https://json-schema.org/draft/2019-09/schema",
        "type": "object",
        "title": "Queryables",
        "properties": properties | _OWN_QUERYABLES,
        "patternProperties": {":": {}},
        "additionalProperties": False,
    }


def _schema(values: list[Any]) -> Body:
    if set(values) <= {"true", "false"}:
        return {"type": "boolean"}
    if all(isinstance(value, str) for value in values):
        return {"type": "string", "enum": sorted(values)}
    return {} if any(isinstance(value, str) for value in values) else {"type": "number"}


def _facet(name: str) -> str:
    """Return our name for a STAC field. `size` is the item's own, and `properties.size` a facet."""
    bare = name.removeprefix("properties.")
    if bare != name and bare in OWN_FIELDS - {"id"}:
        return name
    if (name := bare) == "scanner:id":
        return "properties.id"
    own = {"datetime": "start_datetime", "collection": "collection_id"}
    return own.get(name, name.removeprefix("scanner:").removeprefix("cmip6:"))


def _translated(search: Search, test: Any) -> Any:
    """Return a condition in which `datetime` is the item's own, or its start if it has none."""
    if isinstance(test, Op) and test.op in ("and", "or", "not"):
        return Op(test.op, tuple(_translated(search, each) for each in test.args))
    own, start = (_in_our_names(search, test, name) for name in ("datetime", "start_datetime"))
    if own == start or not search.having("datetime"):
        return start
    lacks = Op("isnull", (Property("datetime"),))
    return Op("or", (Op("and", (Op("not", (lacks,)), own)), Op("and", (lacks, start))))


def _in_our_names(search: Search, node: Any, instant: str) -> Any:
    if isinstance(node, Op):
        instant = "datetime" if node.op in cql.TEMPORAL else instant
        return Op(node.op, tuple(_in_our_names(search, each, instant) for each in node.args))
    if not isinstance(node, Property):
        return node
    name = node.name.removeprefix("properties.")
    if name in ("geometry", "bbox", "datetime"):
        return Property(instant if name == "datetime" else name)
    # Clients send extensions' fields, such as eo:cloud_cover, to any API. Others are mistakes.
    return Property(search.field(_facet(node.name), strict=":" not in name))


def _in_time(search: Search, matches: Matches, time: str) -> Matches:
    """Return the matches whose STAC time overlaps a time. An item with none uses a fallback."""
    span, catalog = to_span(time), search.catalog
    found = matches & search.find(Query(time=time))
    untimed = matches - search.having("start_datetime")

    def shown(item: Record, collection: Body | None) -> Body:
        assets = (catalog.as_published(each.body) for each in catalog.assets_of(item.id))
        return dict(stac_item(item.id, item.body, assets, collection)["properties"])

    def overlaps(times: Body) -> bool:
        return bool(times["start_datetime"] <= span.end and times["end_datetime"] >= span.start)

    for id in map(str, search.counts(untimed, "collection_id")):
        members = untimed & search.find(Query(facets={"collection_id": id}))
        record = catalog.get("collections", id)
        first = shown(next(search.sample(members, 1)), record.body if record else None)
        if first["scanner:time_source"] == "collection":
            found |= members if overlaps(first) else Matches()
        else:
            ids = [item.id for item in search.records(members) if overlaps(shown(item, None))]
            found |= search.find(Query(facets={"id": ids}))
    return found


@lru_cache(maxsize=64)
def _footprint(*box: float) -> shapely.Geometry:
    return shapely.from_geojson(msgspec.json.encode(box_geometry(box)))


def _meets(prepared: dict[int, tuple[Shape, Any]], shape: Shape, body: Body) -> bool:
    if id(shape) not in prepared:  # The shape is kept too, so that no other gets its id.
        geometry = shape.geometry or box_geometry(shape.box)
        try:
            wanted = shapely.from_geojson(msgspec.json.encode(geometry))
        except ShapelyError as error:
            raise QueryError(f"the geometry is not valid: {error}") from error
        shapely.prepare(wanted)
        prepared[id(shape)] = shape, wanted
    # A workflow can set any mapping as a geometry. If it is not valid, the box is used.
    own = shapely.from_geojson(msgspec.json.encode(body.get("geometry")), on_invalid="ignore")
    return bool(shapely.intersects(prepared[id(shape)][1], own or _footprint(*body["bbox"])))

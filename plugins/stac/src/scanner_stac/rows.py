"""Items as rows of a GeoParquet file, in a form that is cheap to pass between processes."""

from collections.abc import Iterable

import msgspec

from scanner_stac.mapping import Stac
from scanner_stac.wkb import to_wkb

_NOWHERE = {"type": "GeometryCollection", "geometries": []}
"""GeoJSON lets this stand for a null geometry, on which rustac's reader panics."""


class Rows(msgspec.Struct):
    lines: bytearray
    """A JSON object for each row, with all columns but the next two."""
    geometries: list[bytes] = []
    boxes: list[tuple[float, ...] | None] = []
    geometry_types: set[str] = set()


def to_rows(items: Iterable[Stac]) -> Rows:
    rows, encode_into = Rows(bytearray()), msgspec.json.Encoder().encode_into
    for item in items:
        kind, geometry = to_wkb(item.pop("geometry") or _NOWHERE)
        rows.geometry_types.add(kind)
        rows.geometries.append(geometry)
        rows.boxes.append(tuple(item.pop("bbox", ())) or None)
        row = item.pop("properties")
        row.update(item)
        encode_into(row, rows.lines, -1)
        rows.lines += b"\n"
    return rows

"""Items as rows of a GeoParquet file, in a form that is cheap to pass between processes."""

from collections.abc import Iterable

import msgspec

from scanner_stac.mapping import Stac
from scanner_stac.wkb import to_wkb

_NOWHERE = {"type": "GeometryCollection", "geometries": []}
"""GeoJSON lets this stand for a null geometry, on which rustac's reader panics."""


class Rows(msgspec.Struct):
    lines: bytes
    """A JSON object for each row, with all columns but the geometry."""
    geometries: list[bytes] = []
    geometry_types: set[str] = set()
    is_covered: bool = True
    """Each has a box, and none crosses the antimeridian."""
    clashes: dict[str, str] = {}


def to_rows(items: Iterable[Stac]) -> Rows:
    rows, lines, encode = Rows(b""), [], msgspec.json.Encoder().encode
    for item in items:
        kind, geometry = to_wkb(item.pop("geometry") or _NOWHERE)
        rows.geometry_types.add(kind)
        rows.geometries.append(geometry)
        if box := item.get("bbox"):
            item["bbox"] = {"xmin": box[0], "ymin": box[1], "xmax": box[2], "ymax": box[3]}
        if not box or box[0] > box[2]:
            rows.is_covered = False
        row = item.pop("properties")
        row.update(item)
        lines.append(encode(row))
    rows.lines = b"\n".join(lines)
    return rows

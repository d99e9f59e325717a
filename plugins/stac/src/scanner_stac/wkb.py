"""GeoJSON geometries as well-known binary."""

import struct
from typing import Any

_QUADRILATERAL = struct.Struct("<BIII10d")


def to_wkb(geometry: dict[str, Any]) -> tuple[str, bytes]:
    """Return a geometry's type as GeoParquet names it, and its bytes."""
    match geometry:
        # Nearly every item has a box, and shapely takes twenty times as long over one.
        case {"type": "Polygon", "coordinates": [[[_, _] as a, b, c, d, e]]}:
            return "Polygon", _QUADRILATERAL.pack(1, 3, 1, 5, *a, *b, *c, *d, *e)
        case {"type": "GeometryCollection", "geometries": []}:
            return "GeometryCollection", struct.pack("<BII", 1, 7, 0)
    import shapely

    shape = shapely.geometry.shape(geometry)
    return shape.geom_type + " Z" * shape.has_z, shapely.to_wkb(shape, flavor="iso")

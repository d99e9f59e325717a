"""CF's geometries: points, lines and polygons that a container variable describes."""

from collections.abc import Iterable

from scanner_core import BoxUnion, Facets
from scanner_netcdf.cf.nodes import node_place
from scanner_netcdf.convention import Convention
from scanner_netcdf.header import Variable
from scanner_netcdf.layout import Layout

_PARTS = ("node_coordinates", "node_count", "part_node_count", "interior_ring")


class Geometries(Convention):
    def recognises(self, layout: Layout) -> bool:
        return bool(layout.having("geometry_type"))

    def place(self, layout: Layout) -> Facets | None:
        places = (node_place(layout, each) for each in layout.having("geometry_type"))
        box = BoxUnion(each["bbox"] for each in places if each).box()
        return {"bbox": box} if box else None

    def coordinates(self, layout: Layout) -> Iterable[Variable | None]:
        for container in layout.having("geometry_type"):
            yield container
            yield from layout.named_by(container, *_PARTS)

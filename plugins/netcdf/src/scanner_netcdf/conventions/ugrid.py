"""UGRID meshes."""

import math
from collections.abc import Iterable

import numpy as np

from scanner_core import BoxUnion, Facets
from scanner_netcdf.cf.nodes import faces_box, node_pair, node_place
from scanner_netcdf.convention import Convention
from scanner_netcdf.header import MOST_AT_ONCE, Variable
from scanner_netcdf.layout import Layout


class Ugrid(Convention):
    def recognises(self, layout: Layout) -> bool:
        return bool(_meshes(layout))

    def place(self, layout: Layout) -> Facets | None:
        box = BoxUnion(filter(None, (_box(layout, mesh) for mesh in _meshes(layout)))).box()
        return {"bbox": box} if box else None

    def coordinates(self, layout: Layout) -> Iterable[Variable | None]:
        for mesh in _meshes(layout):
            yield mesh
            names = [
                n for n in mesh.attribute_names if n.endswith(("_coordinates", "_connectivity"))
            ]
            yield from layout.named_by(mesh, *names)


def _meshes(layout: Layout) -> list[Variable]:
    found = layout.having("node_coordinates")
    return [each for each in found if each.text("cf_role") == "mesh_topology"]


def _box(layout: Layout, mesh: Variable) -> list[float] | None:
    if not (place := node_place(layout, mesh)):
        return None
    box: list[float] = place["bbox"]
    pair, faces = node_pair(layout, mesh), layout.named_by(mesh, "face_node_connectivity")
    # Only the faces show whether a wide mesh closes round the globe or over a pole.
    is_wide = box[2] - box[0] >= 180 or 0 < box[0] - box[2] <= 180
    if not (is_wide and pair and faces and len(faces[0].shape) == 2 and len(pair[0].shape) == 1):
        return box
    if not 0 < math.prod(faces[0].shape) <= MOST_AT_ONCE // 2:
        return box
    corners = faces[0].values() - next(iter(faces[0].numbers("start_index")), 0)
    if faces[0].dimensions[1:] == (mesh.text("face_dimension"),):
        corners = corners.T
    is_node = (corners >= 0) & (corners < pair[0].shape[0])
    # A face with fewer corners than the rest repeats its first.
    nodes = np.where(is_node, corners, corners[:, :1])[is_node[:, 0]].astype(np.intp)
    scale = math.degrees(1) if pair[0].units.lower().startswith("rad") else 1
    found = faces_box(*(each.values()[nodes] * scale for each in pair)) if nodes.size else None
    return BoxUnion(filter(None, (box, found))).box()

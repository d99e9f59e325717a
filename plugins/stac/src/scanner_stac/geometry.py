"""An item's geometry."""

from collections.abc import Sequence

from scanner_core import Body, box_geometry

_NEAR = 0.005
"""Of the box's width or height."""


def item_geometry(footprint: Body | None, box: Sequence[float]) -> Body:
    """Return the footprint, or else the box.

    A box comes from a finer outline than the footprint has, and STAC wants it to be exactly the
    footprint's bounds. So the outermost vertices are moved onto its edges if they are near.
    """
    if not footprint:
        return box_geometry(box)
    match footprint:
        case {"type": "Polygon", "coordinates": [[_, *_] as ring]} if all(map(_is_point, ring)):
            xs, ys = zip(*ring, strict=True)
            points = zip(_fitted(xs, box[0], box[2]), _fitted(ys, box[1], box[3]), strict=True)
            return {"type": "Polygon", "coordinates": [list(map(list, points))]}
    return footprint


def _is_point(point: object) -> bool:
    return type(point) is list and len(point) == 2 and {*map(type, point)} <= {int, float}


def _fitted(values: Sequence[float], low: float, high: float) -> list[float]:
    ends = (min(values), low), (max(values), high)
    moves = {end: edge for end, edge in ends if abs(end - edge) <= _NEAR * (high - low)}
    return [moves.get(value, value) for value in values]

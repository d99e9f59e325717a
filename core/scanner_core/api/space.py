"""Boxes: WGS 84 `[west, south, east, north]`, where west > east crosses the antimeridian."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

Box = list[float]
TOLERANCE = 1e-4  # Degrees. Coordinates are often stored as 32-bit floats.


def to_box(edges: Sequence[Any]) -> Box:
    """Return west, south, east and north, in any longitude window, as a box."""
    try:
        west, south, east, north = map(float, edges)
    except (TypeError, ValueError):
        shown = ",".join(map(str, edges)) if isinstance(edges, list) else edges
        raise ValueError(f"a box is four numbers, west, south, east, north, not {shown}") from None
    if not (math.isfinite(west + east) and -90 - TOLERANCE <= south <= north <= 90 + TOLERANCE):
        raise ValueError(f"{list(edges)} is no box: it needs -90 <= south <= north <= 90")
    if east - west >= 360 - TOLERANCE:
        west, east = -180.0, 180.0
    elif west == east:
        west = east = _wrap(west)
    else:
        west, east = _wrap(west), _wrap(east)
        west, east = -180.0 if west == 180 else west, 180.0 if east == -180 else east
    return [west, max(south, -90.0), east, min(north, 90.0)]


class BoxUnion:
    """The smallest box that holds the boxes added to it, in whatever order."""

    def __init__(self, boxes: Iterable[Sequence[float]] = ()) -> None:
        self._arcs: set[tuple[float, float]] = set()
        self._south, self._north = 90.0, -90.0
        self._merge_at = 10_000
        for box in boxes:
            self.add(box)

    def add(self, box: Sequence[float]) -> None:
        """Extend the union by one box."""
        west, south, east, north = box
        self._south, self._north = min(self._south, south), max(self._north, north)
        self._arcs.update([(west, east)] if west <= east else [(west, 180.0), (-180.0, east)])
        if len(self._arcs) > self._merge_at:
            self._arcs = set(self._merged())
            self._merge_at = max(self._merge_at, 2 * len(self._arcs))

    def box(self) -> Box | None:
        """Return the union, which leaves out the widest gap in longitude, or None if empty."""
        if not (arcs := self._merged()):
            return None
        west, east = arcs[0][0], arcs[-1][1]
        widest = west + 360 - east
        for (_, before), (after, _) in pairwise(arcs):
            if after - before > widest + TOLERANCE:
                west, east, widest = after, before, after - before
        return to_box([west, self._south, east, self._north])

    def _merged(self) -> list[tuple[float, float]]:
        merged: list[tuple[float, float]] = []
        for west, east in sorted(self._arcs):
            if merged and west <= merged[-1][1]:
                merged[-1] = merged[-1][0], max(east, merged[-1][1])
            else:
                merged.append((west, east))
        return merged


def split_box(box: Sequence[float]) -> list[Box]:
    """Return a box as one or two that do not cross the antimeridian."""
    west, south, east, north = box
    if west <= east:
        return [list(box)]
    return [[west, south, 180.0, north], [-180.0, south, east, north]]


def box_geometry(box: Sequence[float]) -> dict[str, Any]:
    """Return a box as GeoJSON, split at the antimeridian."""
    parts = split_box(box)
    if box[0] == box[2] and box[1] == box[3]:
        return {"type": "Point", "coordinates": list(box[:2])}
    if box[0] == box[2] or box[1] == box[3]:
        return one_or_many("LineString", [[[w, s], [e, n]] for w, s, e, n in parts])
    rings = [[[[w, s], [e, s], [e, n], [w, n], [w, s]]] for w, s, e, n in parts]
    return one_or_many("Polygon", rings)


def is_earth(radius: float) -> bool:
    """Return whether a radius in metres is that of the Earth, in any ellipsoid or sphere."""
    return 6_300_000 < radius < 6_450_000


def one_or_many(kind: str, shapes: Sequence[Any]) -> dict[str, Any]:
    if len(shapes) == 1:
        return {"type": kind, "coordinates": shapes[0]}
    return {"type": f"Multi{kind}", "coordinates": shapes}


def _wrap(longitude: float) -> float:
    # Rounding takes off the noise that the arithmetic adds.
    return longitude if -180 <= longitude <= 180 else round((longitude + 180) % 360 - 180, 10)

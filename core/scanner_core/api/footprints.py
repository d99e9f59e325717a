"""The box and GeoJSON geometry of outlines, which may cross the antimeridian or hold a pole."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from scanner_core.api.space import BoxUnion, box_geometry, one_or_many, to_box

Point = tuple[float, float]
_DIGITS = 7  # A centimetre.


def footprint(*outlines: Iterable[Sequence[float]]) -> dict[str, Any]:
    """Return the facets `bbox` and `geometry` of outlines, each a ring of (longitude, latitude).

    An edge takes the short way round. A ring that circles the globe holds the nearer pole.
    """
    boxes, polygons = BoxUnion(), []
    for outline in outlines:
        if not (ring := _unwrapped(outline)):
            continue
        longitudes, latitudes = zip(*ring, strict=True)
        boxes.add(to_box([min(longitudes), min(latitudes), max(longitudes), max(latitudes)]))
        first, last = (math.floor((each(longitudes) + 180) / 360) for each in (min, max))
        is_whole = first == last == 0
        for turn in range(first, last + 1):
            part = ring if is_whole else _on_the_map([(x - 360 * turn, y) for x, y in ring])
            if area := sum(x0 * y1 - x1 * y0 for (x0, y0), (x1, y1) in pairwise(part + part[:1])):
                points = [[round(x, _DIGITS), round(y, _DIGITS)] for x, y in part + part[:1]]
                polygons.append([points if area > 0 else points[::-1]])
    if not (box := boxes.box()):
        return {}
    box = [round(edge, _DIGITS) for edge in box]
    geometry = one_or_many("Polygon", polygons) if polygons else box_geometry(box)
    return {"bbox": box, "geometry": geometry}


def _unwrapped(outline: Iterable[Sequence[float]]) -> list[Point]:
    """Return a ring with no jump in longitude, and without its closing point."""
    points = [(float(x), float(y)) for x, y in outline]
    if {x for x, _ in points} == {-180, 180}:  # A band round the globe, drawn by its corners.
        south, north = min(y for _, y in points), max(y for _, y in points)
        return [(-180, south), (180, south), (180, north), (-180, north)]
    ring = points[:1]
    for x, y in points[1:] + points[:1]:
        point = x - 360 * round((x - ring[-1][0]) / 360), y
        if point != ring[-1]:
            ring.append(point)
    if not ring or abs(ring[-1][0] - ring[0][0]) < 180:
        return ring[:-1] or ring
    if ring[-1][0] < ring[0][0]:
        ring.reverse()
    # Laid out several times and closed over the pole, it is cut to one whole cap.
    pole = math.copysign(90, sum(y for _, y in ring))
    shift = 360 * round(ring[0][0] / 360)
    line = [(x - shift + turn, y) for turn in (-720, -360, 0, 360) for x, y in ring[:-1]]
    return _on_the_map([*line, (line[-1][0], pole), (line[0][0], pole)])


def _on_the_map(ring: list[Point]) -> list[Point]:
    return list(_clipped(list(_clipped(ring, -180)), 180))


def _clipped(ring: list[Point], meridian: float) -> Iterator[Point]:
    """Return the part of a ring on Greenwich's side of 180 east or west."""
    for (x0, y0), (x1, y1) in pairwise(ring + ring[:1]):
        if x0 / meridian <= 1:
            yield x0, y0
        if (x0 - meridian) * (x1 - meridian) < 0:
            yield meridian, y0 + (y1 - y0) * (meridian - x0) / (x1 - x0)

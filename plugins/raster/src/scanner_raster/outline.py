"""Where on Earth a raster lies. Each function raises ValueError if it is nowhere."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
from rasterio.transform import RPCTransformer  # type: ignore[import-untyped]

from scanner_core import Facets, box_geometry, footprint
from scanner_core.coordinates import degrees_transformer, points_box

_STEPS = 64
"""Along each side, which curves in degrees."""
_SMALL = 3
"""A raster of fewer degrees has sides that are nearly straight."""


def outline(wkt: str, affine: Any, width: int, height: int) -> Facets:
    """Return the box and footprint of a raster's outer edges."""
    transformer, is_in_degrees = degrees_transformer(wkt), _is_in_degrees(wkt)

    def located(across: Any, down: Any) -> tuple[Any, Any]:
        x = affine.a * across * width + affine.b * down * height + affine.c
        y = affine.d * across * width + affine.e * down * height + affine.f
        if is_in_degrees:
            # Pixels that are centred on a pole reach past it.
            return transformer.transform(x, np.where(np.abs(y) < 95, np.clip(y, -90, 90), y))
        lon, lat = transformer.transform(x, y)
        # Some projections give a place even for a point that is off their map.
        back_x, back_y = transformer.transform(lon, lat, direction="INVERSE")
        is_on_map = np.abs(back_y - y) < 1000
        if (is_wrapped := is_on_map & (np.abs(back_x - x) > 1000)).any():
            # Only where meridians are parallel does the map go on past its edge.
            low, high = (
                transformer.transform(lon, np.full_like(lon, each), direction="INVERSE")[0]
                for each in (10, 45)
            )
            is_on_map &= ~is_wrapped | np.isclose(low, high, rtol=0, atol=1)
        return lon, np.where(is_on_map, lat, np.nan)

    if is_in_degrees:
        # A global image may be padded past the poles, but not by a whole hemisphere.
        reach = (affine.f + affine.d * x + affine.e * y for x in (0, width) for y in (0, height))
        if (latitude := max(reach, key=abs)) > 180 or latitude < -180:
            raise ValueError(f"its CRS is in degrees, but it reaches a latitude of {latitude:g}")

    steps, zeros = np.arange(_STEPS) / _STEPS, np.zeros(_STEPS)
    across = np.concatenate((steps, zeros + 1, 1 - steps, zeros))
    lon, lat = located(across, np.roll(across, _STEPS))
    if not (np.isfinite(lon) & (np.abs(lat) <= 90)).all():
        # The corners are in space, as in a full disc or a map of the whole world.
        return {"bbox": _visible_box(located)}
    ring = list(zip(lon.tolist(), lat.tolist(), strict=True))
    is_small = max(np.ptp(lon), np.ptp(lat)) < _SMALL
    # Only its box is kept. That of a small raster needs just the outermost points.
    outermost = sorted({lon.argmin(), lon.argmax(), lat.argmin(), lat.argmax()})
    found = footprint([ring[n] for n in outermost] if is_small else ring)
    if np.ptp(lon[_STEPS : 2 * _STEPS]) == np.ptp(lat[:_STEPS]) == 0 != np.ptp(lat):
        return found | {"geometry": box_geometry(found["bbox"])}
    return found | {"geometry": footprint(ring[:: 16 if is_small else 2])["geometry"]}


@lru_cache(maxsize=128)
def _is_in_degrees(wkt: str) -> bool:
    return bool((crs := degrees_transformer(wkt).source_crs) and crs.is_geographic)


def _visible_box(located: Callable[[Any, Any], tuple[Any, Any]]) -> list[float]:
    """Return the box of the part of a raster that is on the Earth."""

    def is_visible(points: Any) -> Any:
        lon, lat = located(*points)
        return np.isfinite(lon) & (np.abs(lat) <= 90)

    lattice = np.array(np.meshgrid(*[np.linspace(0, 1, 2 * _STEPS + 1)] * 2))
    visible = is_visible(lattice)
    # Between each visible point and a neighbour that is not, bisection finds the Earth's edge.
    insides, outsides = [], []
    for one, other in ((np.s_[:-1], np.s_[1:]), (np.s_[1:], np.s_[:-1])):
        for points, seen in ((lattice, visible), (lattice.swapaxes(1, 2), visible.T)):
            crosses = seen[one] & ~seen[other]
            insides.append(points[:, one][:, crosses])
            outsides.append(points[:, other][:, crosses])
    inside, outside = np.hstack(insides), np.hstack(outsides)
    for _ in range(25 if inside.size else 0):
        is_inside = is_visible(middle := (inside + outside) / 2)
        inside, outside = np.where(is_inside, middle, inside), np.where(is_inside, outside, middle)
    lon, lat = located(*np.hstack((lattice[:, visible], inside)))
    if not (box := points_box(np.round(lat, 5), np.round(lon, 5))):
        raise ValueError("no part of the raster is on the Earth in its CRS")
    return box


def control_points_box(wkt: str, points: Sequence[Any]) -> Facets:
    lon, lat = degrees_transformer(wkt).transform(
        [each.x for each in points], [each.y for each in points]
    )
    if not (box := points_box(lat, lon)):
        raise ValueError("none of the raster's control points is on the Earth")
    return {"bbox": box}


def rpc_outline(rpcs: Any, width: int, height: int) -> Facets:
    """Return the box and footprint of a raster's corners at the scene's mean height."""
    with RPCTransformer(rpcs) as model:
        rows, columns = [0, 0, height, height], [0, width, width, 0]
        lon, lat = model.xy(rows, columns, zs=[rpcs.height_off] * 4, offset="ul")
    if not (np.isfinite(lon) & (np.abs(lat) <= 90)).all():
        raise ValueError("the raster's RPCs do not locate its corners")
    return footprint(zip(lon, lat, strict=True))

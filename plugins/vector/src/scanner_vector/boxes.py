"""The box of a layer, from the extent that it states or from its geometries."""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np
import pyproj
import shapely

from scanner_core import Asset, BoxUnion, to_box
from scanner_core.coordinates import degrees_transformer, points_box
from scanner_vector import Vector
from scanner_vector.layers import Layer

_SLACK = 0.01
"""Degrees by which rounding may have put a coordinate past a pole."""
_STEPS = 400
"""Edges are cut into pieces of the layer's size divided by this, since they curve in degrees."""
_MOST_PIECES = 1_000_000


def needs_shapes(layer: Layer, asset: Asset, options: Vector) -> bool:
    """Return whether a layer's extent may be much wider than its features.

    That is so if it is projected, or if it may have features on both sides of the antimeridian.
    """
    if not (layer.crs and layer.extents) or (asset.size or 0) > options.max_geometry_size:
        return False
    try:
        source = degrees_transformer(layer.crs).source_crs
    except (ValueError, pyproj.exceptions.ProjError):
        return False  # `layer_box` raises it again, for the finding.
    west, _, east, _ = _whole(layer)
    return not (source and source.is_geographic) or east - west > 180


def wkb_extents(batches: Iterable[list[bytes]]) -> list[Any]:
    boxes = (shapely.total_bounds(shapely.from_wkb(each)) for each in batches if each)
    return [each.tolist() for each in boxes if not np.isnan(each).any()]


def wkb_shapes(batches: Iterable[list[bytes]]) -> Any:
    try:
        return shapely.from_wkb(list(chain.from_iterable(batches)), on_invalid="ignore")
    except NotImplementedError:
        return None  # Shapely has no curves. The stated extent holds them.


def layer_box(layer: Layer) -> list[float]:
    """Return the box in WGS 84, or raise ValueError with the reason that there is none."""
    if not (layer.extents and layer.crs):
        raise ValueError(layer.why_no_box or "no feature has a geometry")
    transformer = degrees_transformer(layer.crs)
    is_projected = not (transformer.source_crs and transformer.source_crs.is_geographic)
    if not is_projected:
        _check(_whole(layer))
    # The stated extent still holds a geometry that Shapely could not read.
    is_read = layer.shapes is not None and not shapely.is_missing(layer.shapes).any()
    if is_read and (box := _shapes_box(layer, transformer, is_projected)):
        return box
    extents = layer.extents
    if transformer.name != "noop":
        extents = [transformer.transform_bounds(*_whole(layer), densify_pts=63)]
    union = BoxUnion()
    for west, south, east, north in map(_check, extents):
        union.add(to_box([west, max(south, -90), east, min(north, 90)]))
    return union.box() or []


def _whole(layer: Layer) -> tuple[float, float, float, float]:
    x0, y0, x1, y1 = zip(*layer.extents, strict=True)
    return min(x0), min(y0), max(x1), max(y1)


def _check(box: Any) -> Any:
    west, south, east, north = box
    if not (max(abs(south), abs(north)) < 90 + _SLACK and abs(west) + abs(east) < 721):
        raise ValueError("the coordinates are not on the Earth in the stated CRS")
    return box


def _shapes_box(
    layer: Layer, transformer: pyproj.Transformer, is_projected: bool
) -> list[float] | None:
    x0, y0, x1, y1 = _whole(layer)
    shapes = np.array(layer.shapes, object)
    lengths = np.nan_to_num(shapely.length(shapes), posinf=0)
    step = max(max(x1 - x0, y1 - y0) / _STEPS, lengths.sum() / _MOST_PIECES)
    # Cutting a polygon's edges may drop an invalid part, so the vertices are taken as well.
    pieces = shapely.segmentize(shapes[lengths > step], step) if step else shapes[:0]
    lon, lat = transformer.transform(*shapely.get_coordinates([*shapes, *pieces]).T)
    lat = np.where(np.abs(lat) < 90 + _SLACK, np.clip(lat, -90, 90), np.nan)
    if not (lat.size and (box := points_box(lat, lon))):
        return None
    for pole in (-90, 90) if is_projected else ():
        x, y = transformer.transform(0, pole, direction="INVERSE")
        if x0 < x < x1 and y0 < y < y1 and shapely.contains_xy(shapes, x, y).any():
            box = to_box([-180, min(box[1], pole), 180, max(box[3], pole)])
    return box

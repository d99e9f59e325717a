"""The box of a layer, from the extent that it states or from its geometries."""

from collections.abc import Iterable, Iterator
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


def measure(layer: Layer, batches: Iterable[Any], asset: Asset, options: Vector) -> None:
    """Set a layer's box from batches of its geometries, if its extent is in doubt.

    A projected extent may be much wider than its features, and so may one that has features on
    both sides of the antimeridian. Otherwise `batches` is not read.
    """
    if not (layer.crs and layer.extents):
        return
    try:
        transformer = degrees_transformer(layer.crs)
    except (ValueError, pyproj.exceptions.ProjError):
        return  # `layer_box` raises it again, for the finding.
    west, _, east, _ = _whole(layer)
    if not (_is_projected(transformer) or east - west > 180 or layer.may_be_stale):
        return
    if (asset.size or 0) > options.max_geometry_size:
        layer.why_approximate = f"it exceeds max_geometry_size, {options.max_geometry_size:,} bytes"
        return
    try:
        layer.box = _shapes_box(layer, batches, transformer)
    except NotImplementedError:
        layer.why_approximate = "it has a curved or invalid geometry"


def wkb_extents(batches: Iterable[list[bytes]]) -> list[Any]:
    boxes = (shapely.total_bounds(shapely.from_wkb(each)) for each in batches if each)
    return [each.tolist() for each in boxes if not np.isnan(each).any()]


def wkb_shapes(batches: Iterable[list[bytes]]) -> Iterator[Any]:
    return (shapely.from_wkb(each, on_invalid="ignore") for each in batches if each)


def layer_box(layer: Layer) -> list[float]:
    """Return the box in WGS 84, or raise ValueError with the reason that there is none."""
    if not (layer.extents and layer.crs):
        raise ValueError(layer.why_no_box or "no feature has a geometry")
    transformer = degrees_transformer(layer.crs)
    if not _is_projected(transformer):
        _check(_whole(layer))
    if layer.box:
        return layer.box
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


def _is_projected(transformer: pyproj.Transformer) -> bool:
    return not (transformer.source_crs and transformer.source_crs.is_geographic)


def _shapes_box(
    layer: Layer, batches: Iterable[Any], transformer: pyproj.Transformer
) -> list[float] | None:
    """Raises NotImplementedError, as Shapely does for a curve, if a geometry cannot be read."""
    x0, y0, x1, y1 = _whole(layer)
    poles = {
        pole: transformer.transform(0, pole, direction="INVERSE")
        for pole in ((-90, 90) if _is_projected(transformer) else ())
    }
    outermost, covered = np.empty((2, 0)), set()
    for batch in batches:
        shapes = np.array(batch, object)
        if shapely.is_missing(shapes).any():
            raise NotImplementedError
        points = _points(shapes, max(x1 - x0, y1 - y0) / _STEPS)
        outermost = _outermost(np.hstack([outermost, transformer.transform(*points.T)]))
        for pole, (x, y) in poles.items():
            if x0 < x < x1 and y0 < y < y1 and shapely.contains_xy(shapes, x, y).any():
                covered.add(pole)
    lon, lat = outermost
    if not (lat.size and (box := points_box(np.clip(lat, -90, 90), lon))):
        return None
    return to_box([-180, min(box[1], *covered), 180, max(box[3], *covered)]) if covered else box


def _points(shapes: Any, step: float) -> Any:
    lengths = np.nan_to_num(shapely.length(shapes), posinf=0)
    step = max(step, lengths.sum() / _MOST_PIECES)
    # Cutting a polygon's edges may drop an invalid part, so the vertices are taken as well.
    pieces = shapely.segmentize(shapes[lengths > step], step) if step else shapes[:0]
    return shapely.get_coordinates(np.concatenate([shapes, pieces]))


def _outermost(points: Any) -> Any:
    """Return the few points that decide the box, so that memory does not grow with the file.

    They are the southernmost, the northernmost, and the two ends of each degree of longitude.
    """
    points = points[:, (np.abs(points[0]) <= 720) & (np.abs(points[1]) < 90 + _SLACK)]
    if not points.size:
        return points
    lon, lat = points = points[:, np.argsort(points[0])]
    ends = np.flatnonzero(np.diff(np.floor(lon)))
    return points[:, np.r_[0, ends, ends + 1, -1, lat.argmin(), lat.argmax()]]

"""The facets that the layers of a file have between them."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache

import pyproj

from scanner_core import BoxUnion, Facets, is_earth, to_box, to_time
from scanner_vector.layers import Layer

_SLACK = 0.01
"""Degrees by which rounding may have put a coordinate past a pole."""


def describe(layers: list[Layer], report: Callable[[str, str], None]) -> Facets:
    fields = {name: kind for layer in layers for name, kind in layer.fields.items()}
    facets: Facets = {"fields": [{"name": name, "type": kind} for name, kind in fields.items()]}
    if counts := [layer.count for layer in layers if layer.count is not None]:
        facets["feature_count"] = sum(counts)
    if names := [layer.name for layer in layers if layer.name]:
        facets["layers"] = names

    union, systems, reasons = BoxUnion(), set(), set()
    for layer in layers:
        try:
            if layer.crs:
                systems.add(_crs_name(layer.crs))
            for box in _boxes(layer):
                union.add(box)
        except (ValueError, pyproj.exceptions.ProjError) as error:
            reasons.add(str(error)[:300])
    if systems:
        facets["crs"] = min(systems) if len(systems) == 1 else sorted(systems)
    if whole := union.box():
        facets["bbox"] = whole
    else:
        report("no_box", "; ".join(sorted(reasons)))

    try:
        return facets | _range([time for layer in layers for time in layer.times if time])
    except ValueError as error:
        report("no_time", str(error))
        return facets


def _range(values: list[object]) -> Facets:
    # A field named `time` may hold only a time of day, which could pass for a year.
    dates = [each for each in values if not re.fullmatch(r"\d{0,7}|\d\d?:[\d:.]+Z?", str(each))]
    if not dates:
        raise ValueError("no field holds the data's dates; name one in time_fields")
    last = max(to_time(each, end=True) for each in dates)
    return {"start_datetime": min(map(to_time, dates)), "end_datetime": last}


def _boxes(layer: Layer) -> Iterator[list[float]]:
    if not (layer.extents and layer.crs):
        raise ValueError(layer.why_no_box or "no feature has a geometry")
    if transformer := _to_degrees(layer.crs):
        x0, y0, x1, y1 = zip(*layer.extents, strict=True)
        extents = [transformer.transform_bounds(min(x0), min(y0), max(x1), max(y1), densify_pts=63)]
    else:
        extents = [(w, s, e, n) for w, s, e, n in layer.extents]
    if not all(
        max(abs(s), abs(n)) < 90 + _SLACK and abs(w) + abs(e) < 721 for w, s, e, n in extents
    ):
        raise ValueError("the coordinates are not on the Earth in the stated CRS")
    for west, south, east, north in extents:
        yield to_box([west, max(south, -90), east, min(north, 90)])


@lru_cache(maxsize=128)
def _to_degrees(text: str) -> pyproj.Transformer | None:
    """Return the transformer to WGS 84, or None for a CRS that needs none."""
    crs = pyproj.CRS(text).to_2d()
    if not (crs.ellipsoid and is_earth(crs.ellipsoid.semi_major_metre)):
        raise ValueError(f"the CRS '{crs.name}' is local, or is not of the Earth")
    if crs.equals("EPSG:4326", ignore_axis_order=True):
        return None
    return pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)


@lru_cache(maxsize=128)
def _crs_name(text: str) -> str:
    """Return the code of a CRS, or its WKT if it only resembles one."""
    crs = pyproj.CRS(text)
    if crs.equals("EPSG:4326", ignore_axis_order=True):
        return "EPSG:4326"
    code = crs.to_authority(min_confidence=90)
    return ":".join(code) if code else crs.to_wkt()

"""The grids of HDF-EOS 2 and 5. Swaths have latitudes and longitudes, which CF's rules find."""

import math
from collections.abc import Iterable

from scanner_core import BoxUnion, Facets, to_box
from scanner_netcdf.convention import Convention, Undetermined
from scanner_netcdf.header import Variable, as_numbers
from scanner_netcdf.layout import Layout
from scanner_netcdf.odl import INFORMATION, document, groups
from scanner_netcdf.projections import area_box

# The numbers are positions among the parameters of the General Cartographic Transformation Package.
_ORIGIN = "+lon_0={4} +x_0={6} +y_0={7}"
_PROJECTIONS = {
    "ALBERS": "+proj=aea +lat_1={2} +lat_2={3} +lat_0={5} " + _ORIGIN,
    "CEA": "+proj=cea +lat_ts={5} " + _ORIGIN,
    "EQRECT": "+proj=eqc +lat_ts={5} " + _ORIGIN,
    "ISINUS": "+proj=sinu " + _ORIGIN,
    "LAMAZ": "+proj=laea +lat_0={5} " + _ORIGIN,
    "LAMCC": "+proj=lcc +lat_1={2} +lat_2={3} +lat_0={5} " + _ORIGIN,
    "MERCAT": "+proj=merc +lat_ts={5} " + _ORIGIN,
    "PS": "+proj=stere +lat_0={pole} +lat_ts={5} " + _ORIGIN,
    "SNSOID": "+proj=sinu " + _ORIGIN,
    "TM": "+proj=tmerc +k={scale} +lat_0={5} " + _ORIGIN,
}
_ON_A_SPHERE = ("EQRECT", "ISINUS", "SNSOID")
_SPHEROIDS = {0: "+ellps=clrk66", 8: "+ellps=GRS80", 19: "+R=6370997", 20: "+R=6371228"}


class HdfEos(Convention):
    def recognises(self, layout: Layout) -> bool:
        return layout.format == "HDF4" or INFORMATION in layout.groups

    def place(self, layout: Layout) -> Facets | None:
        grids = groups(document(layout, "StructMetadata"), "GRID")
        try:
            places = [_place(each) for each in grids]
        except Undetermined:
            if any(each.name.lower() in ("lat", "latitude") for each in layout.variables):
                return None  # CF's rules can place it, or will report why not.
            raise
        if not places:
            return None
        # A product at several resolutions has no one spacing.
        shared = places[0] if all(each == places[0] for each in places) else {}
        return shared | {"bbox": BoxUnion(each["bbox"] for each in places).box()}

    def coordinates(self, layout: Layout) -> Iterable[Variable | None]:
        return [
            v for v in layout.variables if v.group.endswith((INFORMATION, "Geolocation Fields"))
        ]


def _place(grid: dict[str, str]) -> Facets:
    def numbers(name: str) -> list[float]:
        return as_numbers(grid.get(name, "").strip("()").split(","))

    kind = grid.get("Projection", "GEO").rpartition("GCTP_")[2]
    corners = numbers("UpperLeftPointMtrs") + numbers("LowerRightMtrs")
    if kind == "GEO" and grid.get("UpperLeftPointMtrs") == "DEFAULT":
        corners = [-180, 90, 180, -90]
    if len(corners) != 4:
        raise Undetermined(f"the HDF-EOS grid {grid.get('GridName')} has no corners")
    is_geographic = kind in ("GEO", "BCEA")
    if is_geographic and max(map(abs, corners)) > 360:  # Some writers give plain degrees.
        corners = list(map(_degrees, corners))
    left, top, right, bottom = corners
    if not is_geographic:
        parameters = (numbers("ProjParams") + [0.0] * 8)[:8]
        crs = _crs(kind, parameters, numbers("SphereCode"), numbers("ZoneCode"))
        facets: Facets = {"bbox": area_box(crs, (left, right), (bottom, top))}
    elif max(abs(top), abs(bottom)) <= 90:
        facets = {"bbox": to_box([left, min(top, bottom), right, max(top, bottom)])}
    else:
        raise Undetermined(f"the corners of the HDF-EOS grid {grid.get('GridName')} are no place")
    counts = numbers("XDim") + numbers("YDim")
    if len(counts) == 2 and all(counts) and kind != "BCEA":
        width = right - left + (360 if is_geographic and right < left else 0)
        x, y = (float(f"{abs(n):.9g}") for n in (width / counts[0], (top - bottom) / counts[1]))
        facets["grid_spacing"] = {"x": x, "y": y, "units": "degrees" if is_geographic else "m"}
    return facets


def _crs(kind: str, parameters: list[float], sphere: list[float], zone: list[float]) -> str:
    major, minor = parameters[:2]
    figure = _SPHEROIDS.get(int(sphere[0]) if sphere else 12, "+ellps=WGS84")
    if kind == "UTM" and zone and zone[0]:
        return f"+proj=utm +zone={abs(zone[0]):.0f} {'+south' if zone[0] < 0 else ''} {figure}"
    if kind not in _PROJECTIONS:
        raise Undetermined(f"the HDF-EOS projection `{kind}` is not supported")
    if kind in _ON_A_SPHERE or (major and not minor):
        figure = f"+R={major or 6370997}"
    elif major:  # The second number is a semi-minor axis, or else an eccentricity squared.
        figure = f"+a={major} +{'b' if abs(minor) > 1 else 'es'}={abs(minor)}"
    terms = [*parameters[:2], *map(_degrees, parameters[2:6]), *parameters[6:]]
    named = {"pole": math.copysign(90, terms[5]), "scale": parameters[2]}
    return f"{_PROJECTIONS[kind].format(*terms, **named)} {figure}"


def _degrees(packed: float) -> float:
    """Unpack an angle that is written as DDDMMMSSS.SS."""
    degrees, rest = divmod(abs(packed), 1_000_000)
    minutes, seconds = divmod(rest, 1000)
    return math.copysign(degrees + minutes / 60 + seconds / 3600, packed)

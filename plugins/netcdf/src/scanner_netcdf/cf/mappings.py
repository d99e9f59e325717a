"""Turns the attributes of a grid mapping (CF's Appendix F) into the definition of a CRS."""

import json
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from scanner_netcdf.convention import Undetermined
from scanner_netcdf.header import Variable, as_numbers

WKT_ATTRIBUTES = ("crs_wkt", "spatial_ref", "esri_pe_string")
PROJ_ATTRIBUTES = (
    *("crs", "proj4", "proj4text", "proj4string", "proj4_string", "proj4_params", "proj_params"),
    *("epsg_code", "EPSG_code", "epsg", "pyproj_srs", "proj4_str", "proj_string", "proj", "srs"),
)

_LONGITUDE, _LATITUDE = "longitude_of_projection_origin", "latitude_of_projection_origin"
_PARALLEL, _SCALE = "standard_parallel", "scale_factor_at_projection_origin"
_HEIGHT = "perspective_point_height"
# pyproj would take a missing parameter for zero.
_REQUIRED = {
    "albers_conical_equal_area": (_LONGITUDE, _LATITUDE, _PARALLEL),
    "azimuthal_equidistant": (_LONGITUDE, _LATITUDE),
    "geostationary": (_LONGITUDE, _HEIGHT),
    "lambert_azimuthal_equal_area": (_LONGITUDE, _LATITUDE),
    "lambert_conformal_conic": (_LONGITUDE, _LATITUDE, _PARALLEL),
    "lambert_cylindrical_equal_area": (_LONGITUDE,),
    "latitude_longitude": (),
    "mercator": (_LONGITUDE,),
    "oblique_mercator": (_LONGITUDE, _LATITUDE, "azimuth_of_central_line"),
    "orthographic": (_LONGITUDE, _LATITUDE),
    "polar_stereographic": (_LONGITUDE,),
    "rotated_latitude_longitude": ("grid_north_pole_latitude", "grid_north_pole_longitude"),
    "sinusoidal": (_LONGITUDE,),
    "stereographic": (_LONGITUDE, _LATITUDE),
    "transverse_mercator": (_LONGITUDE, _LATITUDE),
    "vertical_perspective": (_LONGITUDE, _LATITUDE, _HEIGHT),
}
# Versions of CF, and writers, differ in which of these they use for which mapping.
_SYNONYMS = (
    ("straight_vertical_longitude_from_pole", "longitude_of_central_meridian", _LONGITUDE),
    ("scale_factor_at_central_meridian", _SCALE),
)
_NUMERIC = re.compile(
    r"l(?:at|ong)itude_|grid_north|north_pole|false_|scale_factor_|standard_parallel|straight_"
    r"|semi_m|earth_radius|inverse_flat|perspective_|azimuth_of|towgs84"
)
_TEXTUAL = re.compile(
    r"\w+_angle_axis|(?:horizontal_datum|reference_ellipsoid|prime_meridian)_name"
)


def stated_crs(attributes: Mapping[str, Any], names: tuple[str, ...]) -> str | None:
    """Return the first of some attributes that holds WKT, a PROJ string or an EPSG code."""
    for name in names:
        text = str(attributes.get(name, "")).strip()
        is_code = "epsg" in name.lower() or (name == "crs" and len(text) in (4, 5))
        if is_code and text.isdigit() and int(text):
            return f"EPSG:{text}"
        if re.search(r'(?i)proj=|\["|(?:epsg|esri|ogc):+[1-9c]', text):
            return text
    return None


def definition(mapping: Variable, metres: tuple[float, float]) -> str:
    """Return a mapping's CRS. `metres` is the length of a unit of each axis."""
    if wkt := stated_crs(mapping.attributes, WKT_ATTRIBUTES):
        return wkt
    kind = mapping.text("grid_mapping_name").lower()
    found = _parameters(mapping)
    missing = [name for name in _REQUIRED.get(kind, ()) if name not in found]
    if kind not in _REQUIRED or missing:
        if stated := stated_crs(mapping.attributes, PROJ_ATTRIBUTES):
            return stated
        if missing:
            raise Undetermined(f"the grid mapping `{mapping.path}` lacks `{missing[0]}`")
        named = f"`{kind}`, which is not supported" if kind else "no `grid_mapping_name`"
        raise Undetermined(f"the grid mapping `{mapping.path}` has {named}")
    # CF gives the false origin in the units of the coordinates, and pyproj takes it in metres.
    for name, length in zip(("false_easting", "false_northing"), metres, strict=True):
        found[name] = found.get(name, 0) * length
    try:
        return _from_cf(json.dumps(_corrected(kind, found)))
    except (RuntimeError, KeyError, ValueError, TypeError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else str(error)[:200]
        raise Undetermined(f"the grid mapping `{mapping.path}` cannot be built: {cause}") from error


def _parameters(mapping: Variable) -> dict[str, Any]:
    found: dict[str, Any] = {}
    for name in mapping.attribute_names:
        if _TEXTUAL.fullmatch(name):
            found[name] = mapping.text(name)
        elif _NUMERIC.match(name):
            text = mapping.text(name).replace(",", " ")
            if numbers := as_numbers(text.split()) or mapping.numbers(name):
                found[name] = numbers if len(numbers) > 1 else numbers[0]
    is_polar = mapping.text("grid_mapping_name") == "polar_stereographic"
    for names in _SYNONYMS:
        if values := [found[name] for name in names if name in found]:
            own = {} if is_polar else found
            found |= {name: own.get(name, values[0]) for name in names}
    return found


def _corrected(kind: str, found: dict[str, Any]) -> dict[str, Any]:
    """Restate the parameters that pyproj would misread."""
    parallel = found.get(_PARALLEL)
    if "conic" in kind and isinstance(parallel, float):
        # Otherwise Albers' second parallel is the equator, and Lambert's origin is the parallel.
        found[_PARALLEL] = [parallel, parallel]
    if kind == "polar_stereographic" and isinstance(parallel, float) and found.get(_LATITUDE):
        found[_PARALLEL] = abs(parallel) if found[_LATITUDE] > 0 else -abs(parallel)
    if kind in ("mercator", "lambert_cylindrical_equal_area") and parallel:
        found.pop(_SCALE, None)
    for name in ("semi_major_axis", "semi_minor_axis", "earth_radius"):
        # Some writers give kilometres, and some 0 for "not known".
        if (radius := found.pop(name, 0)) > 0:
            found[name] = radius * 1000 if radius < 10_000 else radius
    if "semi_major_axis" in found and not (
        found.get("semi_minor_axis") or found.get("inverse_flattening")
    ):
        found["earth_radius"] = found.pop("semi_major_axis")
        found.pop("inverse_flattening", None)
    return found | {"grid_mapping_name": kind}


@lru_cache(maxsize=64)
def _from_cf(packed: str) -> str:
    import pyproj

    parameters = json.loads(packed)
    crs = pyproj.CRS.from_cf(parameters)
    if parameters["grid_mapping_name"] != "oblique_mercator":
        return crs.to_wkt()
    # pyproj turns the grid by the azimuth. In PROJ's own default, which CF cites, north is up.
    azimuth = parameters["azimuth_of_central_line"]
    return re.sub(r'(Skew Grid",)[^,]+', rf"\g<1>{azimuth}", crs.to_wkt())

"""The ground that a radar's scan reaches."""

import math
from typing import Any

import scanner_netcdf
from scanner_core import Facets, to_box
from scanner_netcdf import Undetermined


def scan_place(latitude: float, longitude: float, metres: float) -> Facets:
    """Return the box of a circle round the site. It holds every beam, whatever its elevation."""
    if not (abs(latitude) <= 90 and abs(longitude) <= 360):
        raise Undetermined(f"the radar's site, {latitude}, {longitude}, is no place on the Earth")
    if latitude == longitude == 0:
        raise Undetermined("the radar's site is 0, 0, so it was never filled in")
    if not 0 <= metres < 5_000_000:
        raise Undetermined(f"the radar's range, {metres} m, is not possible")
    if not metres:
        return {"bbox": to_box([longitude, latitude] * 2)}
    import pyproj

    from scanner_core.coordinates import points_box

    earth, count = pyproj.Geod(ellps="WGS84"), 720
    azimuths = [360 * number / count for number in range(count)]
    lon, lat, _ = earth.fwd([longitude] * count, [latitude] * count, azimuths, [metres] * count)
    box = points_box(lat, lon)
    pole = math.copysign(90, latitude)
    if box and earth.inv(longitude, latitude, longitude, pole)[2] <= metres:
        box = to_box([-180, min(box[1], pole), 180, max(box[3], pole)])
    return {"bbox": box}


def number(attributes: Any, name: str) -> float:
    """Return an attribute that the convention requires."""
    try:
        return float(attributes[name])
    except (KeyError, TypeError, ValueError) as error:
        raise Undetermined(f"the radar attribute `{name}` is missing or is no number") from error


def sweep_time(stamps: list[str]) -> Facets | None:
    """Return the range of some times. Those of sweeps are no axis, so they have no step."""
    facets = scanner_netcdf.stamp_time(stamps)
    return facets and {name: facets[name] for name in ("start_datetime", "end_datetime")}

"""CfRadial 1, and CfRadial 2 and WMO FM 301, which have a group for each sweep."""

from typing import TYPE_CHECKING

import scanner_netcdf
from scanner_core import BoxUnion, Facets
from scanner_netcdf import Convention, Undetermined
from scanner_radar.coverage import scan_place

if TYPE_CHECKING:
    from scanner_netcdf import Layout, Variable


class CfRadial(Convention):
    """The times follow CF, so only the box needs a rule of its own."""

    def recognises(self, layout: "Layout") -> bool:
        found = layout.by_path
        # A ceilometer has a range and an azimuth too, but no elevation.
        return "latitude" in found and (
            "sweep_group_name" in found or found.keys() >= {"range", "azimuth", "elevation"}
        )

    def place(self, layout: "Layout") -> Facets | None:
        lat, lon = layout.find("latitude"), layout.find("longitude")
        ranges = [each for each in layout.variables if each.name == "range"]
        if not (lat and lon and ranges and (track := scanner_netcdf.pair_place(lat, lon))):
            return None
        reach = max(_reach(layout, each) for each in ranges)
        # A radar on a ship or an aircraft moves, so a circle is drawn at each corner of its track.
        west, south, east, north = track["bbox"]
        corners = {(y, x) for y in (south, north) for x in (west, east)}
        boxes = [scan_place(*corner, reach)["bbox"] for corner in corners]
        return {"bbox": BoxUnion([track["bbox"], *boxes]).box()}


def _reach(layout: "Layout", ranges: "Variable") -> float:
    """Return the distance over the ground to the last gate, or a little more."""
    import numpy as np

    metres = scanner_netcdf.unit_factor(ranges.units or "m", "m")
    if not metres:
        raise Undetermined(f"`{ranges.path}` has the unit `{ranges.units}`")
    reach = float(np.nanmax(ranges.values(), initial=0)) * metres
    # A radar that points straight up sees only its own site.
    elevation = layout.find("elevation", ranges.group)
    if elevation and (shares := np.abs(np.cos(np.radians(elevation.values())))).size:
        return reach * float(np.where(np.isnan(shares), 1, shares).max())
    return reach

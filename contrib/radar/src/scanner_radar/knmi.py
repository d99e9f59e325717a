"""The HDF5 format of the Royal Netherlands Meteorological Institute's radar images and volumes."""

import re
from typing import TYPE_CHECKING

import scanner_netcdf
from scanner_core import Facets, to_box
from scanner_netcdf import Convention
from scanner_radar.coverage import number, scan_place

if TYPE_CHECKING:
    from scanner_netcdf import Layout


class Knmi(Convention):
    def recognises(self, layout: "Layout") -> bool:
        return "overview" in layout.groups and "geographic" in layout.groups

    def time(self, layout: "Layout") -> Facets | None:
        # Such as 26-AUG-2010;04:40:00.000
        stamps = (layout.groups["overview"].get(f"product_datetime_{n}") for n in ("start", "end"))
        return scanner_netcdf.coverage_time(*(re.sub(";", " ", str(each)) for each in stamps))

    def place(self, layout: "Layout") -> Facets | None:
        scans = [each for each in layout.groups.values() if "scan_number_range" in each]
        site = layout.groups.get("radar1", {}).get("radar_location")
        if scans and isinstance(site, list) and len(site) == 2:
            reach = max(number(s, "scan_number_range") * number(s, "scan_range_bin") for s in scans)
            return scan_place(site[1], site[0], 1000 * reach)
        corners = layout.groups["geographic"].get("geo_product_corners")
        if not (isinstance(corners, list) and len(corners) == 8 and any(corners)):
            return None
        lon, lat = corners[::2], corners[1::2]
        return {"bbox": to_box([min(lon), min(lat), max(lon), max(lat)])}

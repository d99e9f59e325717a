"""NREL's resource files, such as the NSRDB and the WIND Toolkit, whose sites are in a table."""

from scanner_core import Facets
from scanner_netcdf.boxes import pair_place
from scanner_netcdf.convention import Convention
from scanner_netcdf.layout import Layout


class Rex(Convention):
    priority = -10

    def recognises(self, layout: Layout) -> bool:
        return "meta" in layout.by_path

    def place(self, layout: Layout) -> Facets | None:
        lat, lon = map(layout.by_path["meta"].column, ("latitude", "longitude"))
        return pair_place(lat, lon) if lat and lon else None

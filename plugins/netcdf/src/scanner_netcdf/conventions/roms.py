"""The Regional Ocean Modeling System, and CROCO which derives from it."""

import re
from collections.abc import Iterable

from scanner_core import Facets
from scanner_netcdf.boxes import pair_place
from scanner_netcdf.convention import Convention, Undetermined
from scanner_netcdf.header import Variable
from scanner_netcdf.layout import Layout


class Roms(Convention):
    def recognises(self, layout: Layout) -> bool:
        return "lat_rho" in layout.by_path and "lon_rho" in layout.by_path

    def place(self, layout: Layout) -> Facets | None:
        switch = layout.find("spherical")
        if switch and (switch.texts() in (["F"], ["f"]) or (switch.values() == 0).all()):
            raise Undetermined("`spherical` is false: the grid is Cartesian")
        if not (switch or layout.by_path["lat_rho"].units[:3] in ("deg", "")):
            return None
        # The rho points are the cell centres, and enclose the staggered points.
        return pair_place(layout.by_path["lat_rho"], layout.by_path["lon_rho"])

    def coordinates(self, layout: Layout) -> Iterable[Variable | None]:
        return [v for v in layout.variables if re.fullmatch("(lat|lon|x|y)_(rho|psi|u|v)", v.name)]

"""The Models-3 I/O API, which CMAQ, SMOKE and CAMx write."""

import datetime as dt
import math
from collections.abc import Iterable

import numpy as np

from scanner_core import Facets
from scanner_netcdf.convention import Convention, Undetermined
from scanner_netcdf.header import Variable
from scanner_netcdf.layout import Layout
from scanner_netcdf.periods import stamp_time
from scanner_netcdf.projections import grid_box, projection

# By GDTYP. Coordinates count from the point XCENT, YCENT, except in types 1 and 5.
_PROJECTIONS = {
    1: "+proj=longlat",
    2: "+proj=lcc +lat_1={P_ALP} +lat_2={P_BET} +lon_0={P_GAM} +lat_0={YCENT}",
    5: "+proj=utm +zone={P_ALP:.0f}",
    6: "+proj=stere +lat_0={pole} +lat_ts={P_BET} +lon_0={P_GAM}",
    7: "+proj=merc +lat_ts={P_ALP} +lon_0={P_GAM}",
    9: "+proj=aea +lat_1={P_ALP} +lat_2={P_BET} +lon_0={P_GAM} +lat_0={YCENT}",
}
_DEGREES, _UTM = 1, 5
_GRID = "GDTYP P_ALP P_BET P_GAM XCENT YCENT XORIG YORIG XCELL YCELL NCOLS NROWS"
_SPHERE = "+R=6370000"
"""The file does not state one. This is the sphere of WRF, from which the grids come."""


class IoApi(Convention):
    def recognises(self, layout: Layout) -> bool:
        return "TFLAG" in layout.by_path

    def time(self, layout: Layout) -> Facets | None:
        flags = layout.by_path["TFLAG"]
        if layout.number("TSTEP") == 0 and not layout.number("SDATE"):
            raise Undetermined("`TSTEP` is 0: the file is independent of time")
        if len(flags.shape) != 3 or flags.shape[2] != 2:
            return None
        pairs = np.unique(np.nan_to_num(flags.values()).reshape(-1, 2).astype(int), axis=0)
        stamps = [
            f"{dt.date(year, 1, 1) + dt.timedelta(day - 1)}T{clock:06d}"
            for date, clock in pairs.tolist()
            for year, day in [divmod(date, 1000)]
            if 0 < year < 9999 and 0 < day <= 366
        ]
        if facets := stamp_time(stamps, dimensions=flags.dimensions):
            return facets
        raise Undetermined("`TFLAG` holds no date, as in a file that is independent of time")

    def place(self, layout: Layout) -> Facets | None:
        grid = {name: n for name in _GRID.split() if (n := layout.number(name)) is not None}
        if missing := [name for name in _GRID.split() if name not in grid]:
            if not grid:
                return None
            raise Undetermined(f"it lacks the grid attribute `{missing[0]}`")
        if (kind := int(grid["GDTYP"])) not in _PROJECTIONS:
            raise Undetermined(f"`GDTYP` is {kind}, which is not supported")
        crs = _PROJECTIONS[kind].format(**grid, pole=math.copysign(90, grid["P_ALP"]))
        if kind == _UTM:
            crs, origin = f"{crs} +ellps=GRS80", [grid["XCENT"], grid["YCENT"]]
        else:
            crs, origin = f"{crs} {_SPHERE}", [0, 0]
            if kind != _DEGREES:
                origin = list(map(float, projection(crs).position(grid["XCENT"], grid["YCENT"])))
        axes = (
            start + grid[f"{axis}ORIG"] + grid[f"{axis}CELL"] * np.linspace(0.5, n - 0.5, 401)
            for start, axis, n in zip(origin, "XY", (grid["NCOLS"], grid["NROWS"]), strict=True)
        )
        units = "degrees" if kind == _DEGREES else "m"
        box = grid_box(crs, *axes)
        if kind == _DEGREES and grid["XCELL"] * grid["NCOLS"] > 360 - 1e-4:
            box = [-180.0, box[1], 180.0, box[3]]
        spacing = {"x": grid["XCELL"], "y": grid["YCELL"], "units": units}
        return {"bbox": box, "grid_spacing": spacing}

    def coordinates(self, layout: Layout) -> Iterable[Variable | None]:
        return map(layout.find, ("TFLAG", "ETFLAG"))

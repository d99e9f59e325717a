"""The Model for Prediction Across Scales."""

from collections.abc import Iterable

from scanner_core import Facets
from scanner_netcdf.boxes import pair_place
from scanner_netcdf.convention import Convention, Undetermined
from scanner_netcdf.header import Variable
from scanner_netcdf.layout import Layout
from scanner_netcdf.periods import stamp_time

_LOCATIONS = ("Cell", "Vertex", "Edge")


class Mpas(Convention):
    def recognises(self, layout: Layout) -> bool:
        return (
            "latCell" in layout.by_path
            or ("Time" in layout.dimensions and any(map(_is_stamp, layout.variables)))
            or "xtime" in layout.by_path
        )

    def time(self, layout: Layout) -> Facets | None:
        calendar = layout.text("config_calendar_type").removeprefix("gregorian_") or "standard"
        # A mean has its period in a pair such as `xtime_startMonthly` and `xtime_endMonthly`.
        for each in sorted(filter(_is_stamp, layout.variables), key=lambda v: v.name == "xtime"):
            end = layout.find(each.name.replace("_start", "_end")) if "_" in each.name else None
            if "_end" not in each.name and (
                facets := stamp_time(
                    each.texts(),
                    end.texts() if end else (),
                    calendar=calendar,
                    dimensions=each.dimensions,
                )
            ):
                return facets
        return None

    def place(self, layout: Layout) -> Facets | None:
        if layout.text("on_a_sphere").upper() == "NO":
            raise Undetermined("`on_a_sphere` is `NO`: the mesh is on a plane")
        for location in _LOCATIONS:
            lat, lon = layout.find(f"lat{location}"), layout.find(f"lon{location}")
            if lat and lon:
                # By Euler's formula, only a mesh that closes round the globe has these counts.
                if layout.dimensions.get("nVertices") == 2 * layout.dimensions.get("nCells", 0) - 4:
                    return {"bbox": [-180.0, -90.0, 180.0, 90.0]}
                return pair_place(lat, lon, radians=not lat.units.startswith("deg"))
        if "nCells" in layout.dimensions:
            raise Undetermined("it lacks `latCell` and `lonCell`: the mesh is in another file")
        return None

    def coordinates(self, layout: Layout) -> Iterable[Variable | None]:
        yield from filter(_is_stamp, layout.variables)
        for axis in ("lat", "lon", "x", "y", "z"):
            yield from (layout.find(axis + location) for location in _LOCATIONS)


def _is_stamp(variable: Variable) -> bool:
    return variable.name == "xtime" or variable.name.startswith(("xtime_start", "xtime_end"))

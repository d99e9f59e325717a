"""The grid files of regridding tools: ESMF's unstructured meshes, and SCRIP."""

from collections.abc import Iterable

from scanner_core import Facets
from scanner_netcdf.boxes import pair_place
from scanner_netcdf.convention import Convention, Undetermined
from scanner_netcdf.header import Variable
from scanner_netcdf.layout import Layout
from scanner_netcdf.periods import array_variable

_SCRIP = ("grid_center_lat", "grid_center_lon", "grid_corner_lat", "grid_corner_lon")


class Esmf(Convention):
    def recognises(self, layout: Layout) -> bool:
        return "nodeCoords" in layout.by_path or "grid_corner_lat" in layout.by_path

    def place(self, layout: Layout) -> Facets | None:
        if (nodes := layout.find("nodeCoords")) and nodes.shape[1:] in ((2,), (3,)):
            lon, lat = (array_variable(each, {}) for each in nodes.values().T[:2])
            return pair_place(lat, lon, radians=_is_in_radians(nodes))
        found = [layout.by_path[name] for name in _SCRIP if name in layout.by_path]
        if len(found) < len(_SCRIP) or found[2].shape[:-1] != found[0].shape:
            return None
        return pair_place(*found, radians=_is_in_radians(found[0]))

    def coordinates(self, layout: Layout) -> Iterable[Variable | None]:
        return map(layout.find, (*_SCRIP, "nodeCoords", "centerCoords", "elementConn"))


def _is_in_radians(variable: Variable) -> bool:
    if not (units := variable.units.lower()).startswith(("deg", "rad")):
        raise Undetermined(f"`{variable.path}` has no unit of degrees or radians")
    return units.startswith("rad")

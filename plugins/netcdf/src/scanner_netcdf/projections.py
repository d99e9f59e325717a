"""The box of a rotated or projected grid that comes without latitudes and longitudes."""

import numpy as np
import pyproj

from scanner_core.coordinates import axes_box, points_box
from scanner_netcdf.header import Values, Variable
from scanner_netcdf.layout import Layout

_MOST_SAMPLES = 401
"""Along each axis."""
_METRES = {"km": 1000, "kilometer": 1000, "kilometre": 1000, "m": 1, "meter": 1, "metre": 1}
_STANDARD_NAMES = {
    "X": ("grid_longitude", "projection_x_coordinate", "projection_x_angular_coordinate"),
    "Y": ("grid_latitude", "projection_y_coordinate", "projection_y_angular_coordinate"),
}


def projected_box(layout: Layout) -> list[float] | None:
    for variable in layout.variables:
        mapping = next(layout.named_by(variable, "grid_mapping"), None)
        if not mapping:
            continue
        axes = [a for a in layout.variables if a.is_axis and a.name in variable.dimensions]
        x, y = (next((a for a in axes if _runs_along(a, axis)), None) for axis in "XY")
        if x and y:
            try:
                crs = pyproj.CRS.from_cf(dict(mapping.attributes))
                to_degrees = pyproj.Transformer.from_crs(crs, "EPSG:4326", always_xy=True)
            except (pyproj.exceptions.ProjError, KeyError):
                return None  # The mapping is too sparse to place the grid, or is a local one.
            xs, ys = (_samples(a, layout.bounds(a)) * _factor(a, mapping, crs) for a in (x, y))
            if crs.is_geographic and not crs.is_derived:
                return axes_box(ys, xs)
            longitudes, latitudes = to_degrees.transform(*np.meshgrid(xs, ys))
            return points_box(latitudes, longitudes)
    return None


def _runs_along(variable: Variable, axis: str) -> bool:
    return (
        variable.text("standard_name") in _STANDARD_NAMES[axis]
        or variable.text("axis") == axis
        or variable.name.upper() == axis
    )


def _samples(axis: Variable, bounds: Variable | None) -> Values:
    values = (bounds or axis).values()
    values = np.unique(values[~np.isnan(values)])
    count = min(values.size, _MOST_SAMPLES)
    return values.take(np.linspace(0, values.size - 1, count).round().astype(np.intp))


def _factor(axis: Variable, mapping: Variable, crs: pyproj.CRS) -> float:
    """Give what turns an axis's values into the units of the CRS."""
    units = axis.text("units").lower().removesuffix("s")
    if units.startswith("rad"):  # The scanning angle of a geostationary imager.
        return next(iter(mapping.numbers("perspective_point_height")), 1)
    if units in _METRES and crs.is_projected:
        return _METRES[units] / crs.axis_info[0].unit_conversion_factor
    return 1

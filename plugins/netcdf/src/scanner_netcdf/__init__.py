"""Scanner's reader of NetCDF, HDF5 and Zarr, and the interface for adding a convention to it."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scanner_netcdf.convention import Convention, Undetermined
from scanner_netcdf.method import HeaderMethod, NetCdf

if TYPE_CHECKING:
    from scanner_netcdf.boxes import pair_place
    from scanner_netcdf.header import Header, Variable
    from scanner_netcdf.layout import Layout
    from scanner_netcdf.periods import axis_time, coverage_time, stamp_time
    from scanner_netcdf.projections import area_box, grid_box, projection
    from scanner_netcdf.units import unit_factor

__all__ = [
    "PRESET",
    "Convention",
    "Header",
    "HeaderMethod",
    "Layout",
    "NetCdf",
    "Undetermined",
    "Variable",
    "area_box",
    "axis_time",
    "coverage_time",
    "grid_box",
    "pair_place",
    "projection",
    "stamp_time",
    "unit_factor",
]

PRESET = Path(__file__).with_name("netcdf.yml")

# These modules import NumPy, which a run that opens no file should not wait for.
_LAZY = {
    "boxes": ("pair_place",),
    "header": ("Header", "Variable"),
    "layout": ("Layout",),
    "periods": ("axis_time", "coverage_time", "stamp_time"),
    "projections": ("area_box", "grid_box", "projection"),
    "units": ("unit_factor",),
}


def __getattr__(name: str) -> Any:
    for module, names in _LAZY.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module '{__name__}' has no attribute '{name}'")

"""The CF conventions. The rules themselves are in the package `scanner_netcdf.cf`."""

from scanner_core import Facets
from scanner_netcdf.cf.places import place
from scanner_netcdf.cf.times import nested_time, root_time
from scanner_netcdf.convention import Convention
from scanner_netcdf.layout import Layout


class Cf(Convention):
    priority = 0

    def time(self, layout: Layout) -> Facets | None:
        return root_time(layout)

    def place(self, layout: Layout) -> Facets | None:
        return place(layout)


class CfGroups(Convention):
    """Asked last: in a swath, a group's `time` is only the midnight that offsets count from."""

    priority = -40

    def time(self, layout: Layout) -> Facets | None:
        return nested_time(layout)

"""The ice velocities of ITS_LIVE and autoRIFT, which are measured between two images."""

from scanner_core import Facets
from scanner_netcdf.convention import Convention
from scanner_netcdf.layout import Layout
from scanner_netcdf.periods import coverage_time


class ItsLive(Convention):
    def recognises(self, layout: Layout) -> bool:
        return "img_pair_info" in layout.by_path

    def time(self, layout: Layout) -> Facets | None:
        pair = layout.by_path["img_pair_info"]
        return coverage_time(*(pair.text(f"acquisition_date_img{n}") for n in (1, 2)))

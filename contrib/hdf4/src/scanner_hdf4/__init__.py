"""The `hdf4` extraction method, for HDF4 and HDF-EOS2."""

import re
from contextlib import AbstractContextManager
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from scanner_core import Asset, Facets, hookimpl, option
from scanner_netcdf import HeaderMethod

if TYPE_CHECKING:
    from scanner_netcdf import Header

PRESET = Path(__file__).with_name("hdf4.yml")

_NETCDF = re.compile(rb"(?s)CDF[\x01\x02\x05]|(?:.{512}|.{1024}|.{2048})?\x89HDF")
_DOCUMENTS = re.compile(r"(?i)(?:struct|core|archived?|product)metadata(?:\.\d+)?")


@attrs.frozen
class Hdf4(HeaderMethod):
    """Reads the header and coordinates of HDF4 and HDF-EOS2.

    Returns the same facets as the `netcdf` method.
    """

    skip_hdf5: bool = option("Return nothing for HDF5 or NetCDF, rather than fail.", False)

    hooks_version = 1
    result_version = 1
    libraries = ("pyhdf", "pyproj", "scanner-plugin-netcdf")

    def open(self, asset: Asset) -> AbstractContextManager["Header"]:
        from scanner_hdf4.datasets import open_hdf4

        return open_hdf4(asset)

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        if self.skip_hdf5 and _NETCDF.match(asset.head(4096)):
            return None
        found = super().extract(asset, facets)
        if found and self.attributes is None:
            # Each of these documents has tens of kilobytes, and their extents are facets by now.
            return {name: each for name, each in found.items() if not _DOCUMENTS.fullmatch(name)}
        return found

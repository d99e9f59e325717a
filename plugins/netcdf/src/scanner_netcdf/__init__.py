"""The `netcdf` extraction method, for NetCDF, HDF5 and Zarr."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

import attrs

from scanner_core import Asset, ExtractionMethod, Facets, ScannerError, hookimpl, option

if TYPE_CHECKING:
    from scanner_netcdf.header import Header

PRESET = Path(__file__).with_name("netcdf.yml")

_RESERVED = frozenset(
    ("bbox", "geometry", "datetime", "start_datetime", "end_datetime", "latest", "media_type")
)
"""Facets with a meaning of their own, which an attribute gives only if it is asked for."""
_OTHER_FORMATS = {
    b"\x0e\x03\x13\x01": "HDF4",
    b"\xcd\xf3\x00\x01": "NASA CDF",
    b"\xcd\xf2\x60\x02": "NASA CDF",
    b"\x00\x00\xff\xff": "NASA CDF",
    b"GRIB": "GRIB",
    b"\x1f\x8b": "compressed with gzip",
    b"PK\x03\x04": "a zip archive",
    b"<": "HTML or XML, perhaps from a failed download",
}


class _OtherFormat(ScannerError):
    pass


@attrs.frozen
class NetCdf(ExtractionMethod):
    """Reads the header and coordinates of NetCDF-3, NetCDF-4, HDF5 and Zarr.

    Gives global attributes, `variables`, `dimensions`, the time range, `calendar` and the box.
    """

    attributes: list[str] | None = option("The global attributes to give. Default: all.", None)
    skip_other_formats: bool = option(
        "Give nothing for a file in another known format, such as HDF4, rather than fail.", False
    )

    reads_content = True
    libraries = ("cftime", "h5py", "pyproj", "zarr")

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        from scanner_netcdf.conventions import describe

        try:
            with _opened(asset) as header:
                found, names = header.attributes, self.attributes
                if names is None:
                    names = [name for name in found if name not in _RESERVED]
                picked = {name: each for name in names if (each := found.get(name)) is not None}
                return picked | describe(header)
        except _OtherFormat:
            if self.skip_other_formats:
                return None
            raise


@contextmanager
def _opened(asset: Asset) -> Iterator["Header"]:
    if asset.is_store:
        from scanner_netcdf.zarr_store import open_store

        with open_store(asset) as header:
            yield header
        return
    with asset.open() as file:
        if not (magic := file.read(4)):
            raise ScannerError("the file is empty")
        if magic.startswith(b"CDF"):
            from scanner_netcdf.classic import read_classic

            yield read_classic(file)
            return
        for start, kind in _OTHER_FORMATS.items():
            if magic.startswith(start):
                raise _OtherFormat(f"not NetCDF or HDF5: it is {kind}")
        from scanner_netcdf.hdf5 import open_hdf5

        with open_hdf5(asset.path() or file) as header:
            yield header

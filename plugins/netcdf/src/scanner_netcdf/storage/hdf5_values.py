"""Reads the values of an HDF5 dataset, unless they are stored in another file."""

import math
from itertools import product
from typing import Any, BinaryIO

import numpy as np
from h5py import h5d, h5s, h5t, h5z  # type: ignore[import-untyped]
from numpy.typing import NDArray

from scanner_core import ScannerError
from scanner_netcdf.header import attribute_text
from scanner_netcdf.storage.hdf5_attributes import NUMBERS, dtype_of, usual_dtype

_FEW_VALUES = 16
_ALL = slice(None)


class Dataset:
    __slots__ = ("_source", "_space", "_storage", "id", "name", "shape")

    def __init__(self, id: Any, name: str, source: BinaryIO | None) -> None:
        """`source` is the open file, if HDF5's addresses are offsets in it."""
        self.id, self.name, self._source = id, name, source
        self._space = id.get_space()
        self._storage: Any = None
        shape = self._space.get_simple_extent_dims()
        self.shape: tuple[int, ...] = (0,) if shape is None else shape

    def room(self) -> tuple[int, ...]:
        """Return the shape that the dataset may grow to."""
        return self._space.get_simple_extent_dims(True) or ()

    def is_scattered(self) -> bool:
        storage = self._properties()
        return bool(storage.get_layout() == h5d.CHUNKED and storage.get_chunk()[0] < _FEW_VALUES)

    def read(self, rows: slice) -> NDArray[Any] | None:
        kind = self.id.get_type()
        # For a plain array, one read of the file takes a fifth of the time of HDF5's calls.
        is_plain = self._source and rows == _ALL and (offset := self.id.get_offset())
        if self._source and is_plain and (dtype := usual_dtype(kind)):
            values = np.empty(self.shape, dtype)
            self._source.seek(offset)
            if self._source.readinto(values) != values.nbytes:  # type: ignore[attr-defined]
                raise ScannerError(f"the file is truncated: it ends inside '{self.name}'")
            return values
        if not isinstance(kind, (*NUMBERS, h5t.TypeStringID)):
            return None
        storage = self._properties()
        if storage.get_layout() == h5d.VIRTUAL or storage.get_external_count():
            return None  # The values are in other files.
        shape, memory, selected = self._selection(rows)
        values = np.empty(shape, dtype_of(kind))
        try:
            self.id.read(memory, selected, values, None if values.dtype.hasobject else kind)
        except OSError as error:
            for code, *_, label in map(storage.get_filter, range(storage.get_nfilters())):
                if not h5z.filter_avail(code):
                    raise ScannerError(
                        f"'{self.name}' is compressed with HDF5 filter {code} "
                        f"({attribute_text(label)}). "
                        "Install that filter and set HDF5_PLUGIN_PATH to its folder"
                    ) from error
            raise
        return values

    def _properties(self) -> Any:
        if self._storage is None:
            self._storage = self.id.get_create_plist()
        return self._storage

    def _selection(self, rows: slice) -> tuple[tuple[int, ...], Any, Any]:
        """Return the shape of some rows, and their dataspaces in memory and in the file."""
        shape, space = self.shape, self._space
        if not shape or len(wanted := range(shape[0])[rows]) == shape[0]:
            return shape, h5s.ALL, h5s.ALL
        shape, rest = (len(wanted), *shape[1:]), len(shape) - 1
        if math.prod(shape) <= _FEW_VALUES:
            # For a hyperslab of an axis's two ends, HDF5 would go through every chunk between.
            space.select_elements(list(product(wanted, *map(range, shape[1:]))))
        else:
            space.select_hyperslab((wanted.start, *[0] * rest), shape, (wanted.step, *[1] * rest))
        return shape, h5s.create_simple(shape), space

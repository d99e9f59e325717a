"""NetCDF-3 in its classic, 64-bit offset and 64-bit data forms.

The header is read here because no library will do: netCDF-C needs a local path and takes a
truncated file's missing values for zeros, and SciPy loads every array of a file object.
"""

import math
import os
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from scanner_core import ScannerError
from scanner_netcdf.header import Header, Variable, attribute_text, attribute_value, check_count

MOST_HEADER_BYTES = 64_000_000
_NEAR = 4096
"""Rows with no more bytes than this between them are as cheap to read as adjacent ones."""
_ROWS_AT_ONCE = 4096

_TYPES = {
    number: np.dtype(f">{code}")
    for number, code in enumerate(
        ("i1", "S1", "i2", "i4", "f4", "f8", "u1", "u2", "u4", "i8", "u8"), 1
    )
}
_DIMENSIONS, _VARIABLES, _ATTRIBUTES = 10, 11, 12


def read_classic(file: BinaryIO, is_local: bool) -> Header:
    size = file.seek(0, os.SEEK_END)
    fields = _Fields(file)
    records = fields.count()
    dimensions = [(fields.name(), fields.count()) for _ in fields.listed(_DIMENSIONS)]
    attributes = fields.attributes()
    entries = []
    for number in fields.listed(_VARIABLES):
        check_count(number + 1)
        name, ids = fields.name(), [fields.count() for _ in range(fields.count())]
        if any(id >= len(dimensions) for id in ids):
            raise _damaged(f"'{name}' has a dimension that the file lacks")
        own, dtype = fields.attributes(), fields.dtype()
        fields.count()  # Its size, which is wrong past 4 GB.
        names = tuple(dimensions[id][0] for id in ids)
        shape = tuple(dimensions[id][1] for id in ids)
        entries.append((name, names, shape, own, dtype, fields.offset()))

    # Variables along the unlimited dimension, whose length is written as 0, take turns.
    turns = [(_row_size(s, t), begin) for _, _, s, _, t, begin in entries if s[:1] == (0,)]
    record_size = turns[0][0] if len(turns) == 1 else sum(_padded(each) for each, _ in turns)
    if records == fields.streaming:
        records = max(size - turns[0][1], 0) // record_size if record_size else 0
    variables, needed = [], 0
    is_direct = is_local and hasattr(os, "pread")
    read_at = partial(_read_local, file.fileno()) if is_direct else partial(_read_stream, file)
    for name, names, shape, own, dtype, begin in entries:
        stride = row_size = _row_size(shape, dtype)
        if shape[:1] == (0,):
            shape, stride = (records, *shape[1:]), record_size
        if rows := shape[0] if shape else 1:
            needed = max(needed, begin + (rows - 1) * stride + row_size)
        read = partial(_read, read_at, begin, stride, shape, dtype)
        is_scattered = stride - row_size > _NEAR
        variables.append(Variable(name, shape, own, names, read, partial(bool, is_scattered)))
    if size < needed:
        raise ScannerError(f"the file is truncated: it has {size:,} of {needed:,} bytes")
    return Header(attributes, variables, format="NetCDF-3")


class _Fields:
    """The fields of a header, one after another."""

    def __init__(self, file: BinaryIO) -> None:
        self._file, self._left = file, MOST_HEADER_BYTES
        file.seek(0)
        if (version := self._take(4)[3]) not in (1, 2, 5):
            raise _damaged(f"there is no version {version} of the format")
        self._count_size = 8 if version == 5 else 4
        self._offset_size = 4 if version == 1 else 8
        self.streaming = 256**self._count_size - 1
        """The count of records in a file whose writer did not know it."""

    def count(self) -> int:
        return int.from_bytes(self._take(self._count_size))

    def offset(self) -> int:
        return int.from_bytes(self._take(self._offset_size))

    def name(self) -> str:
        return attribute_text(self._take(self.count()))

    def dtype(self) -> np.dtype[Any]:
        if (number := int.from_bytes(self._take(4))) not in _TYPES:
            raise _damaged(f"there is no type {number}")
        return _TYPES[number]

    def listed(self, tag: int) -> Iterator[int]:
        found, count = int.from_bytes(self._take(4)), self.count()
        if count and found != tag:
            raise _damaged("a list is out of place")
        return iter(range(count))

    def attributes(self) -> dict[str, Any]:
        found = {}
        for _ in self.listed(_ATTRIBUTES):
            name, dtype = self.name(), self.dtype()
            data = self._take(self.count() * dtype.itemsize)
            if dtype.kind == "S":
                found[name] = attribute_text(data)
            else:
                found[name] = attribute_value(np.frombuffer(data, dtype))
        return found

    def _take(self, size: int) -> bytes:
        padded = _padded(size)
        self._left -= padded
        if self._left < 0:
            raise _damaged(f"it passes the limit of {MOST_HEADER_BYTES:,} bytes")
        if len(data := self._file.read(padded)) < padded:
            raise ScannerError("the file is truncated: it ends inside its header")
        return data[:size]


def _read_stream(file: BinaryIO, size: int, offsets: range) -> Iterator[bytes]:
    for offset in offsets:
        file.seek(offset)
        yield file.read(size)


def _read_local(descriptor: int, size: int, offsets: range) -> Iterator[bytes]:
    """A buffered read of each record's time would copy thousands of bytes for every eight."""
    is_scattered = len(offsets) > 2 and offsets.step > _NEAR and hasattr(os, "posix_fadvise")
    for start in range(0, len(offsets), _ROWS_AT_ONCE):
        batch = offsets[start : start + _ROWS_AT_ONCE]
        if is_scattered:
            # The disk then fetches the rows together, which is 3 to 10 times faster than in turn.
            with suppress(OSError):  # It is only advice.
                for offset in batch:
                    os.posix_fadvise(descriptor, offset, size, os.POSIX_FADV_WILLNEED)
        yield b"".join([os.pread(descriptor, size, offset) for offset in batch])


def _read(
    read_at: Callable[[int, range], Iterator[bytes]],
    begin: int,
    stride: int,
    shape: tuple[int, ...],
    dtype: np.dtype[Any],
    rows: slice,
) -> NDArray[Any]:
    wanted, size = range(shape[0] if shape else 1)[rows], _row_size(shape, dtype)
    if size == stride and wanted.step == 1:
        wanted, size = wanted[:1], size * len(wanted)
    step = wanted.step * stride or 1
    first = begin + wanted.start * stride
    data = bytearray().join(read_at(size, range(first, first + len(wanted) * step, step)))
    return np.frombuffer(data, dtype).reshape((-1, *shape[1:]) if shape else ())


def _row_size(shape: tuple[int, ...], dtype: np.dtype[Any]) -> int:
    return math.prod(shape[1:]) * dtype.itemsize


def _padded(size: int) -> int:
    return size + -size % 4


def _damaged(cause: str) -> ScannerError:
    return ScannerError(f"the NetCDF-3 header is damaged: {cause}")

"""Checks HDF4's table of contents before the library is given the file.

The library opens any file that an external element names, and pyhdf has no call to ask first.
"""

import os
import struct
from collections.abc import Iterator
from typing import BinaryIO

from scanner_core import ScannerError

MOST_ELEMENTS = 5_000_000

_SIGNATURE = b"\x0e\x03\x13\x01"
_BLOCK, _DESCRIPTOR = struct.Struct(">HI"), struct.Struct(">HHii")
_NULL, _SCIENTIFIC_DATA = 1, 702
_SPECIAL, _USER_DEFINED = 0x4000, 0x8000
_EXTERNAL = b"\x00\x02"


def has_external_arrays(file: BinaryIO) -> bool:
    """Return whether any array is stored in another file. Raise if the file cannot be read."""
    if file.read(4) != _SIGNATURE:
        raise ScannerError("not HDF4: it does not start with the signature")
    size, found = file.seek(0, os.SEEK_END), False
    for tag, offset, length in _descriptors(file):
        if tag == _NULL or offset < 0 or length <= 0:
            continue
        if offset + length > size:
            raise ScannerError(
                f"the file is truncated: it ends at byte {size:,}, inside an element"
            )
        if tag & _SPECIAL and not tag & _USER_DEFINED:
            file.seek(offset)
            if file.read(2) == _EXTERNAL:
                if tag != _SPECIAL | _SCIENTIFIC_DATA:
                    raise ScannerError("part of its header is in another file, which is not opened")
                found = True
    return found


def _descriptors(file: BinaryIO) -> Iterator[tuple[int, int, int]]:
    start, seen, total = len(_SIGNATURE), set(), 0
    while start:
        if start in seen:
            raise ScannerError("the HDF4 structure is damaged: its table of contents loops")
        seen.add(start)
        file.seek(start)
        count, start = _BLOCK.unpack(_take(file, _BLOCK.size))
        if (total := total + count + 1) > MOST_ELEMENTS:
            raise ScannerError(f"it passes the limit of {MOST_ELEMENTS:,} elements")
        for tag, _, offset, length in _DESCRIPTOR.iter_unpack(
            _take(file, count * _DESCRIPTOR.size)
        ):
            yield tag, offset, length


def _take(file: BinaryIO, size: int) -> bytes:
    if len(data := file.read(size)) < size:
        raise ScannerError("the file is truncated: it ends inside its table of contents")
    return data

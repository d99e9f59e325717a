"""Cuts the values out of GRIB messages, so that ecCodes can decode what is left.

ecCodes itself reads whole messages, and only from a local file.
"""

import os
from collections.abc import Iterator
from typing import BinaryIO, NamedTuple

from scanner_core import ScannerError

MOST_SECTION_BYTES = 16_000_000
MOST_GAP = 1_000_000
"""Bytes of padding, or of a bulletin's heading, before a message."""

_END = b"7777"
_NO_PACKING_2 = bytes(12)  # Simple packing with no bits for each value.
_NO_BITMAP_2 = bytes((0, 0, 0, 6, 6, 255))
_NO_VALUES_2 = bytes((0, 0, 0, 5, 7))
_NO_VALUES_1 = bytes((0, 0, 12, 8, 0, 0, 0, 0, 0, 0, 0, 0))


class Header(NamedTuple):
    """One field as a message of its own, with no values and nothing that depends on them."""

    message: bytes
    product: int
    """Where the product definition section starts."""
    grid: int = 0
    """Where the grid definition section starts, in edition 2."""


def headers(file: BinaryIO) -> Iterator[Header]:
    """Yield the header of each field of a file."""
    size, end = file.seek(0, os.SEEK_END), 0
    while (start := _next_message(file, end)) is not None:
        edition = _read(file, start, 8)[7]
        if edition not in (1, 2):
            raise _damaged(start, f"there is no edition {edition}")
        length, fields = (_edition_1 if edition == 1 else _edition_2)(file, start)
        if (end := start + length) > size:
            raise ScannerError(f"the file is truncated: it has {size:,} of at least {end:,} bytes")
        if not fields or length < 20 or _read(file, end - 4, 4) != _END:
            raise _damaged(start, "it does not end where it says")
        yield from fields
    if not end:
        raise ScannerError("not GRIB: it holds no message" if size else "the file is empty")


def _next_message(file: BinaryIO, position: int) -> int | None:
    for reach in (4, 4096, MOST_GAP):
        file.seek(position)
        if (found := (data := file.read(reach)).find(b"GRIB")) >= 0:
            return position + found
    if position and len(data) == MOST_GAP:
        raise _damaged(position, f"none starts within {MOST_GAP:,} bytes")
    return None


def _edition_1(file: BinaryIO, start: int) -> tuple[int, list[Header]]:
    def length_at(position: int) -> int:
        return int.from_bytes(_read(file, position, 3))

    length, position = length_at(start + 4), start + 8
    kept = bytearray(_read(file, position, max(length_at(position), 28)))
    has_grid, has_bitmap = kept[7] & 0x80, kept[7] & 0x40
    kept[7] &= ~0x40
    kept[26:28] = bytes(2)  # The decimal scale of the values
    if has_grid:
        kept += _read(file, position + len(kept), length_at(position + len(kept)))
    position += len(kept)
    if has_bitmap:
        position += length_at(position)
    values = _read(file, position, 3)
    # ECMWF counts a message of over 8 MB in units of 120 bytes, less the last section's "length".
    if length & 0x800000 and (excess := int.from_bytes(values)) < 120:
        length = (length & 0x7FFFFF) * 120 - excess + 4
    body = kept + _NO_VALUES_1 + _END
    return length, [Header(b"GRIB" + (8 + len(body)).to_bytes(3) + b"\1" + body, 8)]


def _edition_2(file: BinaryIO, start: int) -> tuple[int, list[Header]]:
    indicator = _read(file, start, 16)
    length, position = int.from_bytes(indicator[8:]), start + 16
    # A message may hold several fields, each repeating only the sections that change.
    sections: dict[int, bytes] = {}
    fields = []
    while position < start + length - len(_END):
        head = _read(file, position, 5)
        size, number = int.from_bytes(head[:4]), head[4]
        if size < 5 or not 1 <= number <= 7:
            raise _damaged(start, "a section is out of place")
        if number < 5:
            sections[number] = _read(file, position, size)
        elif number == 7:
            if not sections.keys() >= {1, 3, 4}:
                raise _damaged(start, "a section is missing")
            before = sections[1] + sections.get(2, b"") + sections[3]
            packing = bytes((0, 0, 0, 21, 5)) + sections[3][6:10] + _NO_PACKING_2
            body = before + sections[4] + packing + _NO_BITMAP_2 + _NO_VALUES_2 + _END
            message = indicator[:8] + (16 + len(body)).to_bytes(8) + body
            product = 16 + len(before)
            fields.append(Header(message, product, product - len(sections[3])))
        position += size
    return length, fields


def _read(file: BinaryIO, position: int, size: int) -> bytes:
    if size > MOST_SECTION_BYTES:
        raise _damaged(position, f"a section exceeds the limit of {MOST_SECTION_BYTES:,} bytes")
    file.seek(position)
    if len(data := file.read(size)) < size:
        raise ScannerError("the file is truncated: it ends inside a message")
    return data


def _damaged(position: int, cause: str) -> ScannerError:
    return ScannerError(f"the GRIB message at byte {position:,} is damaged: {cause}")

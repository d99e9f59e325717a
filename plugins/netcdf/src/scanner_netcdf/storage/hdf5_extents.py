"""Finds the bytes in which HDF5 describes a dataset: its object header and its attributes.

Nothing is decoded here. The layouts are those of the HDF5 File Format Specification, version 3,
with 8-byte addresses. Any other layout returns None, and the dataset is then not remembered.
"""

from typing import BinaryIO

Extents = list[tuple[int, bytes]]
"""Addresses, each with the bytes that are there."""

_CONTINUATION, _ATTRIBUTE_INFO = 0x10, 0x15
_SHARED = 0x02
_UNDEFINED = 2**64 - 1
_MOST_BYTES = 16_384


class _Unusual(Exception):
    pass


def description_extents(file: BinaryIO, address: int) -> Extents | None:
    reader = _Reader(file)
    try:
        reader.object_header(address)
    except _Unusual:
        return None
    return sorted(reader.extents)


def are_unchanged(file: BinaryIO, extents: Extents) -> bool:
    for address, data in extents:
        file.seek(address)
        if file.read(len(data)) != data:
            return False
    return True


class _Reader:
    def __init__(self, file: BinaryIO) -> None:
        self._file, self._left = file, _MOST_BYTES
        self.extents: Extents = []

    def object_header(self, address: int) -> None:
        flags = self._take(address, 6, b"OHDR\x02")[5]
        # Four times and two limits may come before the size of the first chunk.
        start, width = 6 + 16 * bool(flags & 0x20) + 4 * bool(flags & 0x10), 1 << (flags & 3)
        size = _number(self._take(address + start, width), 0, width)
        self.extents.clear()
        chunks = [self._take(address, start + width + size + 4)[start + width : -4]]
        prefix = 6 if flags & 0x04 else 4  # Each message may have a creation order.
        while chunks:
            chunk, at = chunks.pop(), 0
            while at + prefix <= len(chunk):
                kind, size = chunk[at], _number(chunk, at + 1, 2)
                body = chunk[at + prefix : at + prefix + size]
                if chunk[at + 3] & _SHARED or (kind == _CONTINUATION and size != 16):
                    raise _Unusual
                if kind == _CONTINUATION:
                    chunks.append(self._take(_number(body, 0), _number(body, 8), b"OCHK")[4:-4])
                elif kind == _ATTRIBUTE_INFO:
                    first = 2 + 2 * (_number(body, 1, 1) & 1)
                    if (heap := _number(body, first)) != _UNDEFINED:
                        self._attribute_heap(heap)
                        self._attribute_index(_number(body, first + 8))
                at += prefix + size

    def _attribute_heap(self, address: int) -> None:
        """More than eight attributes are kept in a fractal heap."""
        heap = self._take(address, 146, b"FRHP\x00")
        has_filters, huge_objects = _number(heap, 7, 2), _number(heap, 86)
        block_size, root, rows = _number(heap, 112), _number(heap, 132), _number(heap, 140, 2)
        if has_filters or huge_objects or rows > 2:  # Blocks grow from the third row on.
            raise _Unusual
        blocks = [root]
        if rows:
            start, count = 13 + (_number(heap, 128, 2) + 7) // 8, rows * _number(heap, 110, 2)
            table = self._take(root, start + 8 * count + 4, b"FHIB")
            blocks = [_number(table, start + 8 * number) for number in range(count)]
        for block in blocks:
            if block != _UNDEFINED:
                self._take(block, block_size, b"FHDB")

    def _attribute_index(self, address: int) -> None:
        """The heap keeps deleted attributes. This B-tree lists those that exist."""
        tree = self._take(address, 38, b"BTHD\x00")
        self._take(_number(tree, 16), 10 + _number(tree, 10, 2) * _number(tree, 24, 2), b"BTLF")

    def _take(self, address: int, size: int, signature: bytes = b"") -> bytes:
        self._left -= size
        if self._left < 0 or address >= 2**62:
            raise _Unusual
        self._file.seek(address)
        if len(data := self._file.read(size)) < size or not data.startswith(signature):
            raise _Unusual
        self.extents.append((address, data))
        return data


def _number(data: bytes, start: int, size: int = 8) -> int:
    return int.from_bytes(data[start : start + size], "little")

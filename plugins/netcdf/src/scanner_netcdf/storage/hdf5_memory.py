"""Remembers what HDF5 said of a dataset, for the next file that describes it in the same bytes.

The files of a model run repeat their variables' descriptions, and asking HDF5 for them is half the
cost of a file. The bytes are always compared, and values are always read from the file itself.
"""

import os
from typing import Any, BinaryIO

from scanner_netcdf.storage.hdf5_extents import Extents, are_unchanged, description_extents

_MOST_DATASETS = 2000
_MOST_MISSES = 4

Key = tuple[bytes, int]
"""A dataset's path and address."""


class Description:
    """What follows from a dataset's object header and attribute storage alone."""

    __slots__ = ("is_scattered", "names", "plain", "room", "shape", "values")

    def __init__(
        self, shape: tuple[int, ...], room: tuple[int, ...], names: dict[str, bytes]
    ) -> None:
        self.shape, self.names = shape, names
        self.room = room
        """The shape that it may grow to."""
        self.values: dict[str, Any] = {}
        """Attributes that have been read."""
        self.plain: tuple[int, str] | None = None
        """The offset and type of values that are one plain array, once they have been read."""
        self.is_scattered: bool | None = None


_known: dict[Key, tuple[Extents, Description]] = {}
_misses: dict[Key, int] = {}


class Memory:
    """One local file's use of the descriptions that this process remembers."""

    def __init__(self, file: BinaryIO, path: str) -> None:
        self._file, self._path, self._stamp = file, path, _stamp(path)
        self._new: list[tuple[Key, Description]] = []

    def recall(self, key: Key) -> Description | None:
        known = _known.get(key)
        if known and are_unchanged(self._file, known[0]):
            _misses[key] = 1
            return known[1]
        return None

    def note(self, key: Key, description: Description) -> None:
        if len(_misses) > _MOST_DATASETS:
            _misses.clear()
            _known.clear()
        _misses[key] = misses = _misses.get(key, 0) + 1
        # Finding the bytes is wasted on a dataset that is met once, or that differs in every file.
        if 1 < misses <= _MOST_MISSES:
            self._new.append((key, description))

    def keep(self) -> None:
        """Remember the noted descriptions, unless the file was written to while it was read."""
        found = [(key, description_extents(self._file, key[1]), each) for key, each in self._new]
        if found and _stamp(self._path) == self._stamp == _stamp(self._file.fileno()):
            _known.update({key: (extents, each) for key, extents, each in found if extents})


def _stamp(file: str | int) -> tuple[int, int, int]:
    status = os.stat(file)
    return status.st_ino, status.st_size, status.st_ctime_ns

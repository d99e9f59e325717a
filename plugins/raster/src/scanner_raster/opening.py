"""Opens an asset with GDAL, which is shown nothing else, and tells damage from a failed read."""

import io
import logging
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import rasterio  # type: ignore[import-untyped]

from scanner_core import Asset, ScannerError

_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_NAME = "asset.tif"
# Files beside this one would change the result without the catalog knowing.
_ALONE = {"GDAL_DISABLE_READDIR_ON_OPEN": "EMPTY_DIR", "GDAL_PAM_ENABLED": "NO"}
_LOST_TAGS = re.compile("IO error during reading|apparently corrupt")


@contextmanager
def opened(asset: Asset) -> Iterator[Any]:
    faults: list[Exception] = []

    def opener(path: str, mode: str = "rb") -> _View:
        if path != _NAME:
            raise FileNotFoundError(path)
        return _View(file, size, faults)

    def note(record: logging.LogRecord) -> bool:
        # GDAL only warns of tags that it could not read, and goes on without them.
        if _LOST_TAGS.search(message := record.getMessage()):
            faults.append(_damaged(message))
        return False

    with asset.open() as file, warnings.catch_warnings(), rasterio.Env(**_ALONE):
        if not (start := file.read(4)):
            raise ScannerError("the file is empty")
        if start not in _SIGNATURES:
            raise ScannerError("not a TIFF: it lacks the signature")
        size = file.seek(0, os.SEEK_END)
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        (log := logging.getLogger("rasterio._env")).addFilter(note)
        try:
            with rasterio.open(_NAME, driver="GTiff", opener=opener) as image:
                if size < (end := _end_of_pixels(image)):
                    raise ScannerError(f"the file is truncated: it has {size:,} of {end:,} bytes")
                yield image
        except rasterio.errors.RasterioError as error:
            faults.append(_damaged(str(error)))
        finally:
            log.removeFilter(note)
    if faults:
        raise faults[0]


class _View(io.RawIOBase):
    """One of GDAL's handles on a file. An exception cannot pass through GDAL, so it is noted."""

    def __init__(self, file: BinaryIO, size: int, faults: list[Exception]) -> None:
        self._file, self._size, self._faults, self._position = file, size, faults, 0

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def read(self, size: int = -1) -> bytes:
        if (left := self._size - self._position) <= 0:
            return b""
        try:
            self._file.seek(self._position)
            data = self._file.read(min(size, left))
        except Exception as error:
            self._faults.append(error)
            return b""
        self._position += len(data)
        return data


def _end_of_pixels(image: Any) -> int:
    """Give where the last block ends, which is the end of the file as nearly all are written."""
    height, width = image.block_shapes[-1]
    block = f"{(image.width - 1) // width}_{(image.height - 1) // height}"
    names = f"BLOCK_OFFSET_{block}", f"BLOCK_SIZE_{block}"
    return sum(int(image.get_tag_item(name, "TIFF", image.count) or 0) for name in names)


def _damaged(message: str) -> ScannerError:
    cause = message.rpartition(_NAME)[2].lstrip(":' ")
    return ScannerError(f"the TIFF is truncated or damaged: {cause}")

"""Opens an asset with GDAL, which is shown only the asset and its sidecar files."""

import io
import logging
import os
import re
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, BinaryIO

import rasterio  # type: ignore[import-untyped]

from scanner_core import ScannerError, SeekableFile
from scanner_raster.formats import SRTM, Format, Sidecars

_STEM = "asset"
# With no listing of the folder, GDAL asks for each sidecar by name when it needs one.
_SETTINGS = {"GDAL_DISABLE_READDIR_ON_OPEN": "TRUE", "GDAL_PAM_ENABLED": "YES"}
_LOST_TAGS = re.compile("IO error during reading|apparently corrupt")


@contextmanager
def opened(name: str, file: BinaryIO, format: Format, sidecars: Sidecars) -> Iterator[Any]:
    faults: list[Exception] = []
    # GDAL gives meaning to some characters in a name, so it sees a plain one.
    suffix = sidecars.suffix if re.fullmatch(r"\.\w+", sidecars.suffix, re.ASCII) else ""
    stem = name[:7] if format is SRTM else _STEM
    size = file.seek(0, os.SEEK_END)

    def opener(path: str, mode: str = "rb") -> _View:
        if path == stem + suffix:
            return _View(file, size, faults)
        try:
            if path.startswith(stem) and (data := sidecars.with_ending(path.removeprefix(stem))):
                return _View(io.BytesIO(data), len(data), faults)
        except Exception as error:  # It cannot pass through GDAL, so it is raised afterwards.
            faults.append(error)
        raise FileNotFoundError(path)

    def damaged(message: str) -> ScannerError:
        cause = message.rpartition(stem + suffix)[2].lstrip(":' ")
        return ScannerError(f"the {format.name} is truncated or damaged: {cause}")

    def note(record: logging.LogRecord) -> bool:
        # GDAL only warns of tags that it could not read, and goes on without them.
        if _LOST_TAGS.search(message := record.getMessage()):
            faults.append(damaged(message))
        return False

    with warnings.catch_warnings(), rasterio.Env(**_SETTINGS):
        warnings.simplefilter("ignore", rasterio.errors.NotGeoreferencedWarning)
        (log := logging.getLogger("rasterio._env")).addFilter(note)
        try:
            with rasterio.open(stem + suffix, driver=format.driver, opener=opener) as image:
                if format.driver == "GTiff" and size < (end := _end_of_pixels(image)):
                    raise ScannerError(f"the file is truncated: it has {size:,} of {end:,} bytes")
                yield image
        except rasterio.errors.RasterioError as error:
            faults.append(damaged(str(error)))
        finally:
            log.removeFilter(note)
    if faults:
        raise faults[0]


class _View(SeekableFile):
    """One of GDAL's handles on a file. An exception cannot pass through GDAL, so it is noted."""

    def __init__(self, file: BinaryIO, size: int, faults: list[Exception]) -> None:
        super().__init__(size)
        self._file, self._faults = file, faults

    def read_at(self, offset: int, count: int) -> bytes:
        try:
            self._file.seek(offset)
            return self._file.read(count)
        except Exception as error:
            self._faults.append(error)
            return b""


def _end_of_pixels(image: Any) -> int:
    """Return where the last block ends, which is the end of the file as nearly all are written."""
    height, width = image.block_shapes[-1]
    block = f"{(image.width - 1) // width}_{(image.height - 1) // height}"
    names = f"BLOCK_OFFSET_{block}", f"BLOCK_SIZE_{block}"
    return sum(int(image.get_tag_item(name, "TIFF", image.count) or 0) for name in names)

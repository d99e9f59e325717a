"""The `zip` archive format."""

import calendar
import io
import stat
import struct
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import IO, Any

import attrs

from scanner_core import ArchiveFormat, Entry, ScannerError, SeekableFile, hookimpl, reason

_ENCRYPTED, _UTF8 = 0x1, 0x800
_EXTENDED_TIMESTAMP = 0x5455
_BLOCK = 1 << 16
_SMALL_BLOCKS = {zipfile.ZIP_BZIP2: 128, zipfile.ZIP_LZMA: 4096}
"""With these methods zipfile expands all that it has read, whatever size the member claims."""
_MOST_IN_MEMORY = 16_000_000


@attrs.frozen
class Zip(ArchiveFormat):
    """The files in a `.zip`. Symbolic links are skipped."""

    hooks_version = 1
    result_version = 1
    suffixes = (".zip",)

    @hookimpl
    def members(self, file: IO[bytes]) -> Iterator[tuple[Entry, Callable[[], IO[bytes]]]]:
        archive = zipfile.ZipFile(file)
        for info in archive.infolist():
            name = _name(info)
            if name.endswith("/") or stat.S_ISLNK(info.external_attr >> 16):
                continue
            if info.flag_bits & _ENCRYPTED:
                raise ScannerError("it is locked with a password")
            entry = Entry(name, info.file_size, _modified_ns(info), info.CRC)
            yield entry, partial(_open, archive, info)


def _name(info: zipfile.ZipInfo) -> str:
    name = info.orig_filename
    if not (info.flag_bits & _UTF8 or name.isascii()):
        # macOS and Info-ZIP write UTF-8 without setting the flag.
        with suppress(UnicodeError):
            name = name.encode("cp437").decode()
    return name.replace("\\", "/")  # As some Windows programs write it.


def _modified_ns(info: zipfile.ZipInfo) -> int | None:
    extra = info.extra
    while len(extra) >= 9:
        kind, length, flags, seconds = struct.unpack_from("<HHBi", extra)
        if kind == _EXTENDED_TIMESTAMP and length >= 5 and flags & 1:
            return int(seconds) * 10**9
        extra = extra[4 + length :]
    try:
        return calendar.timegm(info.date_time) * 10**9  # It has no zone, so it is read as UTC.
    except ValueError:
        return None


def _open(archive: zipfile.ZipFile, info: zipfile.ZipInfo) -> IO[bytes]:
    try:
        stream: Any = archive.open(info)
    except (zipfile.BadZipFile, NotImplementedError) as error:
        raise ScannerError(f"cannot be unzipped: {error}") from error
    stream.MIN_READ_SIZE = block = _SMALL_BLOCKS.get(info.compress_type, _BLOCK)
    return io.BufferedReader(_Seekable(stream, info.file_size, block))


class _Seekable(SeekableFile):
    """Keeps what has been decompressed, since zipfile starts again at each backward seek."""

    def __init__(self, stream: IO[bytes], size: int, block: int) -> None:
        super().__init__(size)
        self._stream, self._block = stream, block
        self._copy = tempfile.SpooledTemporaryFile(_MOST_IN_MEMORY)  # noqa: SIM115
        self._copied = 0

    def read_at(self, offset: int, count: int) -> bytes:
        self._copy.seek(self._copied)
        while self._copied < offset + count:
            self._copied += self._copy.write(self._next_block())
        self._copy.seek(offset)
        return self._copy.read(count)

    def close(self) -> None:
        self._stream.close()
        self._copy.close()
        super().close()

    def _next_block(self) -> bytes:
        try:
            block = self._stream.read(self._block)
        except (OSError, ScannerError):
            raise  # The storage may be at fault.
        except Exception as error:
            raise ScannerError(f"it is damaged in its zip: {reason(error)}") from error
        if not block:
            raise ScannerError("it is cut off in its zip")
        return block

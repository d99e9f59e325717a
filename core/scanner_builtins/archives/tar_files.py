"""The `tar` archive format."""

import bz2
import gzip
import lzma
import tarfile
from collections.abc import Callable, Iterator
from functools import partial
from typing import IO, Any, Self

import attrs

from scanner_core import ArchiveFormat, Entry, ScannerError, hookimpl

_BLOCK = 1 << 16
_LONGEST_HEADER = 1 << 20
_LONGEST_PADDING = 1 << 24


@attrs.frozen
class Tar(ArchiveFormat):
    """The files in a `.tar`, plain or compressed with gzip, bzip2, xz or Zstandard.

    Symbolic links and devices are skipped.
    """

    hooks_version = 1
    result_version = 1
    suffixes = (
        ".tar", ".tar.gz", ".tgz", ".tar.bz2", ".tbz", ".tbz2", ".tar.xz", ".txz",
        ".tar.zst", ".tzst",
    )  # fmt: skip

    @hookimpl
    def members(
        self, file: IO[bytes]
    ) -> Iterator[tuple[Entry, Callable[[], IO[bytes]] | IO[bytes] | str]]:
        stream = _decompressed(file)
        options: dict[str, Any] = {"tarinfo": _StrictInfo, "encoding": "utf-8", "bufsize": _BLOCK}
        # It is left open for the openers, and holds nothing but the caller's file.
        archive = (
            tarfile.open(mode="r|", fileobj=stream, **options)  # noqa: SIM115
            if stream
            else tarfile.open(mode="r:", fileobj=file, **options)  # noqa: SIM115
        )
        for info in archive:
            entry = Entry(info.name, info.size, int(info.mtime) * 10**9)
            if info.islnk():
                yield entry, info.linkname
            elif info.isreg():
                yield entry, _open(archive, info) if stream else partial(_open, archive, info)
        if stream:
            stream.read(_LONGEST_PADDING)  # The checksum is verified at the end.


class _StrictInfo(tarfile.TarInfo):
    """tarfile takes a damaged or missing header for the end of the archive."""

    @classmethod
    def fromtarfile(cls, archive: tarfile.TarFile) -> Self:
        try:
            return super().fromtarfile(archive)
        except tarfile.HeaderError as error:
            if type(error).__name__ == "EOFHeaderError":
                raise
            is_cut_off = type(error).__name__ in ("EmptyHeaderError", "TruncatedHeaderError")
            raise ValueError("it is cut off" if is_cut_off else str(error)) from error

    def _proc_member(self, archive: tarfile.TarFile) -> Any:
        # tarfile reads long names and extended headers into memory.
        if self.size < 0 or (self.type in b"LKxgX" and self.size > _LONGEST_HEADER):
            raise ScannerError(f"it is damaged: a header gives the size {self.size:,}")
        return super()._proc_member(archive)  # type: ignore[misc]


def _open(archive: tarfile.TarFile, info: tarfile.TarInfo) -> IO[bytes]:
    file = archive.extractfile(info)
    assert file
    return file


def _decompressed(file: IO[bytes]) -> Any:
    """Return a decompressing stream, or None for a plain tar. The suffix is often wrong."""
    head = file.read(tarfile.BLOCKSIZE)
    file.seek(0)
    if head[257:262] == b"ustar":
        return None
    if head.startswith(b"\x28\xb5\x2f\xfd"):
        import zstandard

        decompressor = zstandard.ZstdDecompressor()
        return decompressor.stream_reader(file, read_across_frames=True, closefd=False)
    if head.startswith(b"\x1f\x8b"):
        return gzip.open(file)
    if head.startswith(b"BZh"):
        return bz2.open(file)
    return lzma.open(file) if head.startswith(b"\xfd7zXZ\0") else None

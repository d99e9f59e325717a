"""The formats that GDAL is allowed to open, and the files beside them that it may read."""

import re
from typing import NamedTuple

from scanner_core import Asset, ScannerError

OPENING = 512


class Format(NamedTuple):
    name: str
    driver: str
    signature: bytes
    media_type: str = ""
    """Empty if the format has none."""
    is_picture: bool = False
    """It is a data file only if a file beside it places it."""


# None of these refers to other files or hosts, as VRT and the web service formats do.
_FORMATS = (
    Format("TIFF", "GTiff", rb"II[*+]\0|MM\0[*+]", "image/tiff"),
    Format("JPEG 2000", "JP2OpenJPEG", rb"\0\0\0\x0cjP  \r\n\x87\n", "image/jp2"),
    Format("JPEG 2000", "JP2OpenJPEG", rb"\xff\x4f\xff\x51", "image/j2c"),
    Format("PNG", "PNG", rb"\x89PNG\r\n", "image/png", is_picture=True),
    Format("JPEG", "JPEG", rb"\xff\xd8\xff", "image/jpeg", is_picture=True),
    Format("Erdas Imagine file", "HFA", rb"EHFA_HEADER_TAG", "application/x-erdas-hfa"),
    Format("NITF file", "NITF", rb"N(?:IT|SI)F0\d\.\d\d", "application/vnd.nitf"),
    Format("ASCII grid", "AAIGrid", rb"(?i)n(?:cols|rows)\s+\d+\s+n(?:cols|rows)\s", "text/plain"),
    Format("DTED file", "DTED", rb"UHL1\d{7}[EW]", "application/x-dted"),
    Format("Surfer grid", "GSBG", rb"DSBB"),
    Format("Surfer grid", "GS7BG", rb"DSRB"),
    Format("Surfer grid", "GSAG", rb"DSAA\r?\n", "text/plain"),
)
SRTM = Format("SRTM tile", "SRTMHGT", b"")
_SRTM_NAME = re.compile(r"(?i)[NS]\d\d[EW]\d{3}[\w.]*\.hgt")


def format_of(name: str, opening: bytes) -> Format | None:
    if _SRTM_NAME.fullmatch(name):  # It has no header: the name is its position.
        return SRTM
    return next((each for each in _FORMATS if re.match(each.signature, opening)), None)


class Sidecars:
    """The files beside an asset. Each is read once, and counts in the asset's fingerprint."""

    MAX_SIZE = 32_000_000

    def __init__(self, asset: Asset) -> None:
        self._asset = asset
        stem, dot, suffix = asset.name.rpartition(".")
        self._stem, self.suffix = (stem, dot + suffix) if dot else (suffix, "")
        self._contents: dict[str, bytes | None] = {}
        world = [f".{suffix[:1]}{suffix[-1:]}w", f".{suffix}w", ".wld"]
        # Each look costs a request, so capitals are tried only beside a name in capitals.
        cases = (str.lower, str.upper) if suffix.isupper() else (str.lower,)
        self.world_endings = [case(each) for each in world for case in cases]
        self.placing = [f"{self.suffix}.aux.xml", *self.world_endings]
        """The endings of the files that can hold a transform."""
        self._allowed = {*self.placing, ".prj", ".PRJ", ".RPB", ".rpb", "_RPC.TXT", "_rpc.txt"}

    def text(self, *endings: str) -> str:
        """Return the text of the first file that exists, or an empty string."""
        data = next(filter(None, map(self.with_ending, endings)), b"")
        return data.decode("utf-8-sig", "replace")

    def with_ending(self, ending: str) -> bytes | None:
        """Return the file named by the asset's stem and an allowed ending, if there is one."""
        return self.named(self._stem + ending) if ending in self._allowed else None

    def named(self, name: str) -> bytes | None:
        if name not in self._contents:
            try:
                with self._asset.open_related(name) as file:
                    self._contents[name] = data = file.read(self.MAX_SIZE + 1)
                if len(data) > self.MAX_SIZE:
                    raise ScannerError(f"{name} exceeds the limit of {self.MAX_SIZE:,} bytes")
            except FileNotFoundError:
                self._contents[name] = None
        return self._contents[name]

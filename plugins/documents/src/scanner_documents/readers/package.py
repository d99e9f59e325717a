"""Formats that are a zip file of XML parts."""

import io
import zipfile
from typing import TYPE_CHECKING

from scanner_core import ScannerError, parse_xml
from scanner_documents.document import Document, Settings

if TYPE_CHECKING:
    from lxml.etree import _Element

MAX_XML_BYTES = 1_000_000_000


class Package:
    def __init__(self, data: bytes) -> None:
        try:
            self._zip = zipfile.ZipFile(io.BytesIO(data))
        except zipfile.BadZipFile as error:
            raise ScannerError(
                "the document is damaged or cut off: its zip has no index"
            ) from error
        self.data, self.names = data, set(self._zip.namelist())
        parts = self._zip.infolist()
        if sum(p.file_size for p in parts if p.filename.lower().endswith("ml")) > MAX_XML_BYTES:
            raise ScannerError(f"its XML expands past the limit of {MAX_XML_BYTES:,} bytes")

    def read(self, name: str, limit: int = MAX_XML_BYTES) -> bytes:
        if name not in self.names:
            raise ScannerError(f"the document is damaged: it lacks the part {name}")
        with self._zip.open(name) as part:
            return part.read(limit)

    def xml(self, name: str) -> "_Element":
        return parse_xml(self.read(name))

    def fields(self, name: str) -> dict[str, str]:
        """Return the first text of each tag in an optional part, by the tag's local name."""
        found: dict[str, str] = {}
        for element in self.xml(name).iter("{*}*") if name in self.names else ():
            if element.text and element.text.strip():
                found.setdefault(local_name(element), element.text)
        return found


def local_name(element: "_Element") -> str:
    return str(element.tag).rpartition("}")[2]


def read(data: bytes, settings: Settings) -> Document:
    package = Package(data)
    if "META-INF/container.xml" in package.names:
        from scanner_documents.readers.epub import read_epub

        return read_epub(package)
    if not package.names.isdisjoint(("content.xml", "encrypted-package")):
        from scanner_documents.readers.opendocument import read_opendocument

        return read_opendocument(package)
    from scanner_documents.readers.office import read_open_xml

    return read_open_xml(package)

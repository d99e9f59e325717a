"""OpenDocument text, spreadsheets, presentations and drawings."""

from typing import TYPE_CHECKING

from scanner_documents.document import Document, Locked, paged
from scanner_documents.readers.package import Package, local_name

if TYPE_CHECKING:
    from lxml.etree import _Element

_TEXT = "{urn:oasis:names:tc:opendocument:xmlns:text:1.0}"
_PAGE = "{urn:oasis:names:tc:opendocument:xmlns:drawing:1.0}page"
_PAGE_COUNT = "{urn:oasis:names:tc:opendocument:xmlns:meta:1.0}page-count"
_SPACES = {"p": "\n", "h": "\n", "line-break": "\n", "tab": "\t", "s": " ", "note-citation": " "}
_MANIFEST = "META-INF/manifest.xml"


def read_opendocument(package: Package) -> Document:
    if _MANIFEST in package.names and b"encryption-data" in package.read(_MANIFEST):
        raise Locked
    content, meta = package.xml("content.xml"), package.fields("meta.xml")
    for unseen in list(content.iter(f"{_TEXT}tracked-changes", "{*}binary-data")):
        unseen.clear(keep_tail=True)
    for element in content.iter(*(_TEXT + name for name in _SPACES)):
        element.tail = _SPACES[local_name(element)] + (element.tail or "")
    for aside in content.iter(f"{_TEXT}note", "{*}annotation", "{*}text-box"):
        aside.text = " " + (aside.text or "")
    pages = list(content.iter(_PAGE))
    return Document(
        paged(map(_text, pages)) if pages else _text(content),
        title=meta.get("title"),
        author=meta.get("initial-creator") or meta.get("creator"),
        created=meta.get("creation-date"),
        language=meta.get("language"),
        page_count=len(pages) or _declared_page_count(package),
    )


def _text(element: "_Element") -> str:
    return "".join(element.itertext())


def _declared_page_count(package: Package) -> int | None:
    if "meta.xml" not in package.names:
        return None
    statistics = package.xml("meta.xml").find(".//{*}document-statistic")
    count = "" if statistics is None else statistics.get(_PAGE_COUNT, "")
    return int(count) if count.isdecimal() else None

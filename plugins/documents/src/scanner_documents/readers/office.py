"""Word, Excel and PowerPoint, through office-oxide."""

import re
from typing import Literal

import office_oxide

from scanner_core import ScannerError
from scanner_documents.document import Document, Locked, paged, unpaged
from scanner_documents.readers.package import Package

Format = Literal["docx", "xlsx", "pptx", "doc", "xls", "ppt"]

_FOLDERS: dict[str, Format] = {"word": "docx", "xl": "xlsx", "ppt": "pptx"}
_SCHEMAS: dict[bytes, Format] = {
    b"wordprocessing": "docx",
    b"spreadsheet": "xlsx",
    b"presentation": "pptx",
}
_TYPES = "[Content_Types].xml"
_MAIN_TYPE = re.compile(rb"(%b)ml\.\w+\.main\+xml" % b"|".join(_SCHEMAS))
_BETWEEN_SLIDES = "\n\n---\n\n"
_DEFAULT_LANGUAGE = re.compile(rb'<w:lang [^>]*?w:val="([\w-]+)"')
_SLIDE = re.compile(r"ppt/slides/[^/]+\.xml")


def read_open_xml(package: Package) -> Document:
    format = _format(package)
    core = package.fields("docProps/core.xml")
    language, count = core.get("language"), None
    if format == "pptx":
        count = sum(1 for name in package.names if _SLIDE.fullmatch(name))
    elif format == "docx":
        pages = package.fields("docProps/app.xml").get("Pages", "")
        count = int(pages) if pages.isdecimal() else None
        language = language or _default_language(package)
    return Document(
        text_of(package.data, format, count),
        title=core.get("title"),
        author=core.get("creator"),
        created=core.get("created"),
        language=language,
        page_count=count,
    )


def text_of(data: bytes, format: Format, page_count: int | None) -> str:
    try:
        text = office_oxide.Document.from_bytes(data, format).plain_text()
    except office_oxide.OfficeOxideError as error:
        if re.search("encrypted|password", str(error), re.IGNORECASE):  # It has one error type.
            raise Locked from error
        raise ScannerError(f"cannot read it as {format}: {error}") from error
    # A slide's own text may look like the separator, and then no page number is certain.
    if format.startswith("ppt") and len(slides := text.split(_BETWEEN_SLIDES)) == page_count:
        return paged(slides)
    return unpaged(text)


def _format(package: Package) -> Format:
    """Return the format by the usual folder, or else by the declared type of the main part."""
    folders = {re.split(r"[/\\]", name)[0].lower() for name in package.names}
    if folder := next((each for each in _FOLDERS if each in folders), None):
        return _FOLDERS[folder]
    if _TYPES in package.names and (main := _MAIN_TYPE.search(package.read(_TYPES))):
        return _SCHEMAS[main[1]]
    raise ScannerError("a zip file, but not an Office, OpenDocument or EPUB file")


def _default_language(package: Package) -> str | None:
    """Return the language of Word's default style, which is at the start of a long part."""
    if "word/styles.xml" not in package.names:
        return None
    defaults = package.read("word/styles.xml", 8192).partition(b"</w:docDefaults>")[0]
    return match[1].decode() if (match := _DEFAULT_LANGUAGE.search(defaults)) else None

"""Rich Text Format, through striprtf."""

import re

from striprtf.striprtf import rtf_to_text

from scanner_documents.document import Document, Settings, unpaged

_CODE_PAGE = re.compile(r"\\ansicpg\d+")
_CREATED = re.compile(r"\\creatim ?\\yr(\d+) ?\\mo(\d+) ?\\dy(\d+)(?: ?\\hr(\d+) ?\\min(\d+))?")
_PAGES = re.compile(r"\\nofpages(\d{1,9})")


def read(data: bytes, settings: Settings) -> Document:
    source = data.removeprefix(b"\xef\xbb\xbf").decode("cp1252", "replace")
    created, pages = _CREATED.search(source), _PAGES.search(source)
    return Document(
        unpaged(_text(source)),
        title=_field(source, "title"),
        author=_field(source, "author"),
        created=created and "{}-{:0>2}-{:0>2}T{:0>2}:{:0>2}:00".format(*created.groups("0")),
        page_count=int(pages[1]) if pages else None,
    )


def _field(source: str, name: str) -> str | None:
    if not (field := re.search(rf"\{{\\{name}\b ?((?:[^{{}}\\]|\\.){{0,5000}})\}}", source)):
        return None
    code_page = match[0] if (match := _CODE_PAGE.search(source)) else ""
    return _text(rf"{{\rtf1{code_page} {field[1]}}}")


def _text(source: str) -> str:
    text: str = rtf_to_text(source, errors="replace")  # type: ignore[no-untyped-call]
    # RTF writes a character outside the basic plane as two surrogates.
    return text.encode("utf-16", "surrogatepass").decode("utf-16", "replace")

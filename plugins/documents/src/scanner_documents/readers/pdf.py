"""PDF, through PDFium."""

import ctypes
import math
import re
from collections.abc import Iterator
from contextlib import closing
from typing import Any

import pypdfium2 as pdfium  # type: ignore[import-untyped]

from scanner_core import ScannerError
from scanner_documents.document import Document, Locked, Settings, paged
from scanner_documents.ocr import ADVICE, Tesseract

_LITTLE_TEXT = 100
"""A scanned page may have a stamp or a page number as text, but seldom more characters."""
_LEAST_IMAGE_SHARE = 0.1
_OCR_SCALE, _MOST_OCR_PIXELS = 300 / 72, 40_000_000
_DATE = re.compile(r"(?:D:)?(\d{4})(\d\d)?(\d\d)?(\d\d)?(\d\d)?(\d\d)?(?:([+-]\d\d)'?(\d\d)?)?")


def read(data: bytes, settings: Settings) -> Document:
    with closing(_open(data)) as pdf:
        pages, scanned = [], []
        for number, page in enumerate(pdf, 1):
            with closing(page):
                # PDFium marks a hyphen that only breaks a word at the end of a line.
                text = page.get_textpage().get_text_range().replace("\ufffe", "")
                if len(text) < _LITTLE_TEXT and _is_scanned(page, text):
                    scanned.append(number)
                    if settings.ocr:
                        text = _with_ocr(page, text, settings.ocr)
                pages.append("\n".join([text, *_annotations(page)]).replace("\r\n", "\n"))
        document = Document(
            paged(pages),
            title=_field(pdf, "Title"),
            author=_field(pdf, "Author"),
            created=_iso_time(_field(pdf, "CreationDate")),
            language=_string(pdfium.raw.FPDFCatalog_GetLanguage, pdf),
            page_count=len(pages),
        )
    if scanned and not settings.ocr:
        document.findings["needs_ocr"] = (
            f"{len(scanned)} of {len(pages)} pages are images with little or no text, "
            f"from page {scanned[0]}; {ADVICE}"
        )
    return document


def _open(data: bytes) -> pdfium.PdfDocument:
    try:
        return pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code == pdfium.raw.FPDF_ERR_PASSWORD:
            raise Locked from error
        if error.err_code == pdfium.raw.FPDF_ERR_SECURITY:
            raise Locked("it needs a certificate or a rights server") from error
        raise ScannerError(f"the PDF is damaged: {error}") from error


def _annotations(page: pdfium.PdfPage) -> Iterator[str]:
    """Yield comments, and what was typed into a form. Neither is part of the page's text."""
    raw = pdfium.raw
    for number in range(raw.FPDFPage_GetAnnotCount(page)):
        annotation = raw.FPDFPage_GetAnnot(page, number)
        is_field = raw.FPDFAnnot_GetSubtype(annotation) == raw.FPDF_ANNOT_WIDGET
        text = _string(raw.FPDFAnnot_GetStringValue, annotation, b"V" if is_field else b"Contents")
        raw.FPDFPage_CloseAnnot(annotation)
        if text and text != "Off":  # The value of a box that is not ticked.
            yield text


def _is_scanned(page: pdfium.PdfPage, text: str) -> bool:
    images = page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])
    if not text.strip():
        return any(True for _ in images)
    boxes = (image.get_bounds() for image in images)
    area = sum((right - left) * (top - bottom) for left, bottom, right, top in boxes)
    return bool(area >= _LEAST_IMAGE_SHARE * math.prod(page.get_size()))


def _with_ocr(page: pdfium.PdfPage, text: str, ocr: Tesseract) -> str:
    scale = min(_OCR_SCALE, math.sqrt(_MOST_OCR_PIXELS / math.prod(page.get_size())))
    seen = ocr.read(page.render(scale, grayscale=True).to_pil())
    return "\n".join([text, *(line for line in seen.splitlines() if line not in text)])


def _field(pdf: pdfium.PdfDocument, key: str) -> str:
    return _string(pdfium.raw.FPDF_GetMetaText, pdf, key.encode())


def _string(function: Any, *arguments: object) -> str:
    """Call one of PDFium's functions that fill a buffer with UTF-16, and return its size."""
    size = function(*arguments, None, 0)
    buffer = (ctypes.c_ushort * (size // 2))()
    function(*arguments, buffer, size)
    return bytes(buffer).decode("utf-16-le", "replace").rstrip("\0")


def _iso_time(date: str) -> str | None:
    """Convert a date such as `D:20160707103700+02'00'`, in which all but the year is optional."""
    if not (match := _DATE.match(date)):
        return None
    year, month, day, hour, minute, second, zone, zone_minutes = match.groups("00")
    offset = "Z" if match[7] is None else f"{zone}:{zone_minutes}"
    return f"{year}-{max(month, '01')}-{max(day, '01')}T{hour}:{minute}:{second}{offset}"

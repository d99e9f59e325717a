"""The `iso19115` extraction method."""

import re
from pathlib import Path

import attrs

from scanner_core import (
    Asset,
    ExtractionMethod,
    Facets,
    ScannerError,
    Size,
    hookimpl,
    option,
    parse_xml,
)

PRESET = Path(__file__).with_name("iso19115.yml")

_OPENING = 65_536
_FIRST_ELEMENT = re.compile(rb"<!--.*?(?:-->|$)|<([A-Za-z_][^\s/>]*)", re.DOTALL)
_RECORDS = (b"MD_Metadata", b"MI_Metadata")
_WRAPPERS = (b"DS_Series", b"DS_DataSet", b"GetRecordByIdResponse")


@attrs.frozen
class Iso19115(ExtractionMethod):
    """Reads an ISO 19115 record, in the XML of ISO 19139 or ISO 19115-3.

    Returns `identifier`, `title`, `description`, `keywords`, the time range and the box.
    A range that has not ended has `ongoing` instead of an end.
    """

    skip_other_formats: bool = option("Skip other XML files instead of failing.", False)
    max_size: Size = option("A larger record is refused.", 32_000_000)

    hooks_version = 1
    result_version = 2
    reads_content = True
    libraries = ("lxml",)

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        from scanner_iso19115.record import describe

        with asset.open() as file:
            # Without its zero bytes, the markup of UTF-16 reads as that of UTF-8.
            opening = file.read(_OPENING).replace(b"\0", b"")
        root = next((found[1] for found in _FIRST_ELEMENT.finditer(opening) if found[1]), b"")
        is_wrapped = root.endswith(_WRAPPERS) and any(name in opening for name in _RECORDS)
        if is_wrapped or root.endswith(_RECORDS):
            return describe(parse_xml(asset.read(self.max_size)), asset.report) | {
                "media_type": "application/xml"
            }
        if self.skip_other_formats:
            return None
        raise ScannerError(
            "not an ISO 19115 record: its root is not MD_Metadata, MI_Metadata or DS_Series"
        )

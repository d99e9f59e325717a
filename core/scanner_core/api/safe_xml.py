"""Parses XML safely."""

from typing import TYPE_CHECKING

from scanner_core.api.errors import ScannerError

if TYPE_CHECKING:
    from lxml.etree import _Element


def parse_xml(data: bytes) -> "_Element":
    """Parse XML in the encoding that it declares. Nothing is fetched or expanded."""
    from lxml import etree

    parser = etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True)
    try:
        root = etree.fromstring(data, parser)
    except etree.XMLSyntaxError as error:
        raise ScannerError(f"not well-formed XML: {error.msg}") from error
    declarations = root.getroottree().docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise ScannerError("the XML declares entities, which are never fetched or expanded")
    return root

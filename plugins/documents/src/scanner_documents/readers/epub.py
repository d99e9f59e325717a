"""EPUB 2 and 3."""

import posixpath
from urllib.parse import unquote

from scanner_core import ScannerError
from scanner_documents.document import Document, Locked
from scanner_documents.readers.html import read_html
from scanner_documents.readers.package import Package

_ENCRYPTION = "META-INF/encryption.xml"


def read_epub(package: Package) -> Document:
    if (root := package.xml("META-INF/container.xml").find(".//{*}rootfile")) is None:
        raise ScannerError("the EPUB is damaged: its container names no package file")
    path = root.get("full-path", "")
    book, fields, folder = package.xml(path), package.fields(path), posixpath.dirname(path)
    files = {
        item.get("id"): posixpath.normpath(posixpath.join(folder, unquote(item.get("href", ""))))
        for item in book.iter("{*}item")
    }
    spine = [each.get("idref") for each in book.iter("{*}itemref")]
    chapters = dict.fromkeys(files[id] for id in spine if id in files)
    if _ENCRYPTION in package.names:  # It may list only fonts.
        encrypted = package.xml(_ENCRYPTION).iter("{*}CipherReference")
        if any(unquote(each.get("URI", "")) in chapters for each in encrypted):
            raise Locked("it is protected by DRM")
    return Document(
        "\n".join(read_html(package.read(name)).text for name in chapters),
        title=fields.get("title"),
        author=fields.get("creator"),
        created=fields.get("date"),
        language=fields.get("language"),
    )

"""Markdown. Its marks stay in the text, where a search ignores them as punctuation."""

import re

from scanner_documents.document import Document, Settings
from scanner_documents.readers import text

_FRONT_MATTER = re.compile(r"---\n(.{0,10000}?)\n---\n", re.DOTALL)
_FIELD = re.compile(r"^(title|author|date|lang): +(?![\[{>|])(.+)$", re.MULTILINE)
_OPENING_HEADING = re.compile(r"\s*(?:# +(.+)|(\S.*)\n=+$)", re.MULTILINE)


def read(data: bytes, settings: Settings) -> Document:
    document, fields, start = text.read(data, settings), {}, 0
    if front := _FRONT_MATTER.match(document.text):
        fields = {name: value.strip(" \"'") for name, value in _FIELD.findall(front[1])}
        start = front.end()
    if heading := _OPENING_HEADING.match(document.text, start):
        fields.setdefault("title", (heading[1] or heading[2]).rstrip("# "))
    document.title, document.author = fields.get("title"), fields.get("author")
    document.created, document.language = fields.get("date"), fields.get("lang")
    return document

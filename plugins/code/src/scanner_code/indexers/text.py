"""What the indexers of text share."""

from typing import ClassVar

import attrs

from scanner_core import Content, Facets, Indexer, hookimpl

_CODECS = {
    "iso-8859-1": "latin-1",
    "utf-16be": "utf-16",
    "utf-16le": "utf-16",
    "utf-32be": "utf-32",
    "utf-32le": "utf-32",
}


@attrs.define(slots=False)
class TextIndexer(Indexer):
    """Receives only what `mimetype` has found to be text."""

    needs: ClassVar[tuple[str, ...]] = ("mimetype",)

    @hookimpl
    def wants(self, facts: Facets) -> bool:
        return bool(facts["encoding"] != "binary")


def text_of(content: Content) -> str:
    return content.data.decode(_CODECS.get(content.facts["encoding"], "utf-8-sig"), "replace")

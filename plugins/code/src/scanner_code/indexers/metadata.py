"""The `metadata` indexer."""

from collections.abc import Sequence

import attrs

from scanner_code.indexers.names import is_nameless
from scanner_code.indexers.text import TextIndexer, text_of
from scanner_code.licenses import data_version
from scanner_code.manifests import kind_of_text, manifest_kind, translate
from scanner_core import Content, Facets, ScannerError, Size, hookimpl, option, reason


@attrs.define(slots=False)
class Metadata(TextIndexer):
    """Returns `codemeta`: a package's manifest, translated to CodeMeta 3."""

    max_size: Size = option("A larger content is recorded as skipped.", 1_000_000)

    hooks_version = 1
    result_version = 2

    @hookimpl
    def tool_version(self) -> str:
        return data_version()

    @hookimpl
    def variant(self, name: str) -> str | None:
        return manifest_kind(name) or ("" if is_nameless(name) else None)

    @hookimpl
    def wants(self, facts: Facets) -> bool:
        # A manifest that does not look like text is tried too, so that a corrupt one is listed.
        return bool(facts["mimetype"] != "application/x-empty")

    @hookimpl
    def index(self, contents: Sequence[Content]) -> Sequence[Facets | Exception]:
        return [_facts(each) for each in contents]


def _facts(content: Content) -> Facets | Exception:
    if not content.variant and content.facts["encoding"] == "binary":
        return {}
    text = text_of(content)
    if not (kind := content.variant or kind_of_text(text)):
        return {}
    try:
        codemeta = translate(kind, content.data, text)
    except (ValueError, SyntaxError, ScannerError, RecursionError, MemoryError) as error:
        # A content with no name may only quote a manifest, as a manual does.
        return ScannerError(f"not a valid {kind}: {reason(error)}") if content.variant else {}
    return {"codemeta": codemeta} if codemeta else {}

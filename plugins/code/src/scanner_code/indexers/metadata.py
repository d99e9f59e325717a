"""The `metadata` indexer."""

from collections.abc import Sequence

import attrs

from scanner_code.indexers.text import TextIndexer, text_of
from scanner_code.licenses import data_version
from scanner_code.manifests import manifest_kind, translate
from scanner_core import Content, Facets, ScannerError, Size, hookimpl, option, reason


@attrs.define(slots=False)
class Metadata(TextIndexer):
    """Gives `codemeta`: a package's manifest, translated to CodeMeta 3."""

    max_size: Size = option("A larger content is recorded as skipped.", 1_000_000)

    hooks_version = 1
    result_version = 1

    @hookimpl
    def tool_version(self) -> str:
        return data_version()

    @hookimpl
    def variant(self, name: str) -> str | None:
        return manifest_kind(name)

    @hookimpl
    def wants(self, facts: Facets) -> bool:
        # A manifest that does not look like text is tried too, so that a corrupt one is listed.
        return bool(facts["mimetype"] != "application/x-empty")

    @hookimpl
    def index(self, contents: Sequence[Content]) -> Sequence[Facets | Exception]:
        return [_facts(each) for each in contents]


def _facts(content: Content) -> Facets | Exception:
    try:
        codemeta = translate(content.variant, content.data, text_of(content))
    except (ValueError, ScannerError, RecursionError) as error:
        return ScannerError(f"not a valid {content.variant}: {reason(error)}")
    return {"codemeta": codemeta} if codemeta else {}

"""The `license` indexer."""

from collections.abc import Sequence

import attrs

from scanner_code.indexers.text import TextIndexer, text_of
from scanner_code.licenses import data_version
from scanner_code.project_license import is_license_file
from scanner_core import Content, Facets, Size, hookimpl, option


@attrs.define(slots=False)
class License(TextIndexer):
    """Returns `licenses`: the SPDX ids of a file's tags, notices and licence texts.

    A file such as LICENSE also gets `stated_licenses`, without those of bundled code.
    """

    max_size: Size = option("A larger content is recorded as skipped.", 2_000_000)

    hooks_version = 1
    result_version = 2

    @hookimpl
    def tool_version(self) -> str:
        return data_version()

    @hookimpl
    def variant(self, name: str) -> str:
        return "LICENSE" if is_license_file(name) else ""

    @hookimpl
    def index(self, contents: Sequence[Content]) -> Sequence[Facets]:
        return [_facts(each) for each in contents]


def _facts(content: Content) -> Facets:
    from scanner_code.licenses.detection import detect, stated

    if not (ids := detect(text := text_of(content))):
        return {}
    own = stated(text) if content.variant else []
    return {"licenses": ids} | ({"stated_licenses": own} if own else {})

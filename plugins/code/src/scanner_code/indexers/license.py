"""The `license` indexer."""

from collections.abc import Sequence

import attrs

from scanner_code.indexers.text import TextIndexer, text_of
from scanner_code.licenses import data_version
from scanner_core import Content, Facets, Size, hookimpl, option


@attrs.define(slots=False)
class License(TextIndexer):
    """Gives `licenses`: the SPDX ids of a file's tags, notices and licence texts."""

    max_size: Size = option("A larger content is recorded as skipped.", 2_000_000)

    hooks_version = 1
    result_version = 1

    @hookimpl
    def tool_version(self) -> str:
        return data_version()

    @hookimpl
    def index(self, contents: Sequence[Content]) -> Sequence[Facets]:
        from scanner_code.licenses.detection import detect

        return [{"licenses": ids} if (ids := detect(text_of(each))) else {} for each in contents]

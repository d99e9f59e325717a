"""The `swhid` indexer."""

import hashlib
from collections.abc import Sequence

import attrs

from scanner_core import Content, Facets, Indexer, Size, hookimpl, option


@attrs.define(slots=False)
class Swhid(Indexer):
    """Returns `swhid`: a content's Software Hash Identifier, which holds its Git blob id."""

    max_size: Size = option("A larger content is recorded as skipped.", 100_000_000)

    hooks_version = 1
    result_version = 1

    @hookimpl
    def index(self, contents: Sequence[Content]) -> Sequence[Facets]:
        return [{"swhid": f"swh:1:cnt:{_blob_id(each.data)}"} for each in contents]


def _blob_id(data: bytes) -> str:
    hasher = hashlib.sha1(b"blob %d\0" % len(data), usedforsecurity=False)
    hasher.update(data)
    return hasher.hexdigest()

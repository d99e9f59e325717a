"""The `mimetype` indexer."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import attrs

from scanner_code.programs import missing
from scanner_core import Content, Facets, Indexer, Size, hookimpl, option

if TYPE_CHECKING:
    from magic import Magic

_ENCODING_BYTES = 7
"""MAGIC_PARAM_ENCODING_MAX. Left alone, libmagic calls a file ASCII after its first 64 KiB."""


@attrs.define(slots=False)
class Mimetype(Indexer):
    """Returns `mimetype` and `encoding`, by libmagic."""

    max_size: Size = option("A larger content is judged by this much of its start.", 2_000_000)

    hooks_version = 1
    result_version = 1
    reads_head = True

    @hookimpl
    def tool_version(self) -> str:
        try:
            import magic
        except ImportError as error:
            raise missing("libmagic", apt="libmagic1", brew="libmagic") from error
        return f"libmagic {magic.version()}"  # type: ignore[no-untyped-call]

    @hookimpl
    def index(self, contents: Sequence[Content]) -> Sequence[Facets]:
        answers = (_libmagic(self.max_size).from_buffer(each.data) for each in contents)
        parts = (answer.partition("; charset=") for answer in answers)
        return [{"mimetype": kind, "encoding": charset or "binary"} for kind, _, charset in parts]


@cache
def _libmagic(limit: int) -> "Magic":
    import magic

    engine = magic.Magic(mime=True, mime_encoding=True)
    engine.setparam(_ENCODING_BYTES, limit)
    return engine

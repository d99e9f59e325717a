"""The `content_store` input."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path

import attrs

from scanner_core import Entry, Listed, Lister, Part, Unlisted, hookimpl, option, path_to_uri

_SHA1 = re.compile(r"[0-9a-f]{40}")


@attrs.define
class ContentStore(Lister):
    """The contents that a listing names by SHA-1, in a folder that stores each under its SHA-1."""

    path: Path = option("The folder of the store.")
    listing: Path = option("A text file with one SHA-1 on each line.")
    shards: list[int] = option(
        "How many digits name each level of subfolders: [2, 2] for `ab/cd/abcd...`.", []
    )

    hooks_version = 1
    result_version = 1

    def __attrs_post_init__(self) -> None:
        if min(self.shards, default=1) < 1 or sum(self.shards) > 40:
            raise ValueError("shards must be positive, and add up to 40 at most")

    @hookimpl
    def location(self) -> str:
        return path_to_uri(str(self.listing))

    @hookimpl
    def list(self, part: Part | None) -> Iterator[Listed]:
        store, cuts = path_to_uri(str(self.path)), [*pairwise(accumulate([0, *self.shards]))]
        with self.listing.open(encoding="utf-8-sig", errors="replace") as file:
            for number, line in enumerate(file, 1):
                if _SHA1.fullmatch(sha1 := line.strip().lower()):
                    yield Entry("/".join([store, *(sha1[a:b] for a, b in cuts), sha1]))
                elif sha1 and not sha1.startswith("#"):
                    yield Unlisted("", f"line {number} is not a SHA-1: {line.strip()[:50]!r}")
                    return

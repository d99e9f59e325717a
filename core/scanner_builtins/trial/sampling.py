"""Picks assets from all over a source, listing little of it."""

import heapq
import random
from collections import deque
from collections.abc import Iterator

import attrs

from scanner_core import Asset, Entry, Part, Unlisted
from scanner_core.cli import Source, entries_of

_EFFORT_FOR_ASSET = 150
"""The names that may be listed for each asset asked for."""
_LEAST_EFFORT = 30_000
_EFFORT_OF_LISTING = 10
_PAGES_OF_FOLDER = 10


@attrs.define
class Sample:
    """The assets that `sample` picked, and what it could not list."""

    assets: list[Asset] = attrs.Factory(list)
    unlisted: list[Unlisted] = attrs.Factory(list)
    filtered: int = 0
    """The names met on the way that the source's filters drop."""
    is_whole: bool = True
    """The source has no other assets."""


@attrs.define
class _Branch:
    part: Part | None = None
    turns: "deque[_Branch | Asset] | None" = None
    """What is left to draw from, once it has been listed."""


def sample(source: Source, size: int) -> Sample:
    """Return up to `size` assets, by URI. The same source has the same sample.

    The branches of a folder take turns, so a small branch is heard as well as a large one.
    """
    sampler = _Sampler(source, size)
    found, root = sampler.found, _Branch()
    while asset := sampler.draw(root):
        if len(found.assets) == size:
            found.is_whole = False
            break
        found.assets.append(asset)
    found.assets.sort(key=lambda each: each.uri)
    return found


class _Sampler:
    def __init__(self, source: Source, size: int) -> None:
        self.found = Sample()
        self._source, self._size = source, size
        self._random = random.Random(0)
        self._effort = max(_LEAST_EFFORT, size * _EFFORT_FOR_ASSET)

    def draw(self, root: _Branch) -> Asset | None:
        path = [self._turns(root)]
        while path:
            if not path[-1]:
                path.pop()
                if path:
                    path[-1].popleft()
            elif isinstance(first := path[-1][0], _Branch):
                path.append(self._turns(first))
            else:
                path.pop().popleft()
                for turns in path:
                    turns.rotate(-1)
                return first
        return None

    def _turns(self, branch: _Branch) -> deque[_Branch | Asset]:
        if branch.turns is None:
            branches: list[_Branch] = []
            # One more than is needed shows that the sample is not the whole.
            chosen = heapq.nsmallest(
                self._size + 1,
                self._entries(branch.part, branches),
                lambda _: self._random.random(),
            )
            branches.append(_Branch(turns=deque(self._source.asset(*each) for each in chosen)))
            self._random.shuffle(branches)
            branch.turns = deque(branches)
        return branch.turns

    def _entries(self, part: Part | None, branches: list[_Branch]) -> Iterator[tuple[str, Entry]]:
        source, pages = self._source, 0
        if self._effort < 0:
            self.found.is_whole = False
            return
        self._effort -= _EFFORT_OF_LISTING
        for listed in source.list(part):
            entries = list(entries_of(listed))
            kept = source.filter(entries)
            self._effort -= len(entries)
            self.found.filtered += len(entries) - len(kept)
            for folder, entry, failure in kept:
                if failure:
                    self.found.unlisted.append(Unlisted(folder + entry.name, failure.reason))
                else:
                    yield folder, entry
            if isinstance(listed, Unlisted) and not listed.is_skipped:
                self.found.unlisted.append(listed)
            elif isinstance(listed, Part):
                branches.append(_Branch(listed))
                pages += bool(part and part.uri and listed.uri == part.uri)
                if pages == _PAGES_OF_FOLDER:
                    self.found.is_whole = False
                    return

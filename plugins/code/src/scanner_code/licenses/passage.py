"""A file's text as the numbers of the words that rules know."""

from functools import cached_property
from itertools import repeat

import numpy as np

from scanner_code.licenses.rules import IGNORED, UNKNOWN, Match, Rules
from scanner_code.licenses.words import Array, fold, runs


class Passage:
    """Words that no rule has are left out, so that a name inside a notice does not break it."""

    def __init__(self, data: bytes, rules: Rules) -> None:
        self.data, self._folded = data, fold(data)
        found = self._folded.split()
        self._all = np.fromiter(
            map(rules.numbers.get, found, repeat(UNKNOWN)), np.int32, len(found)
        )
        self._places = np.flatnonzero(self._all > UNKNOWN)
        self.words = self._all[self._places].astype(np.uint32)
        self.runs = runs(self.words)

    def unknown_words(self, start: int, end: int) -> int:
        """Count what was left out between two words."""
        between = self._all[self._places[start] : self._places[end - 1] + 1]
        return int(np.count_nonzero(between != IGNORED)) - (end - start)

    def extent(self, match: Match) -> tuple[int, int]:
        """Return the offsets in `data` of a match's first byte, and of the one after its last."""
        first, last = self._places[match.start], self._places[match.end - 1]
        return int(self._edges[2 * first]), int(self._edges[2 * last + 1])

    @cached_property
    def _edges(self) -> Array:
        in_word = np.frombuffer(b" %b " % self._folded, np.uint8) != ord(" ")
        return np.flatnonzero(in_word[1:] != in_word[:-1])

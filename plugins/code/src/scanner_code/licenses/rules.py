"""The compiled rules. A rule is a sample of words, with the licences that it stands for."""

import json
from enum import IntEnum
from functools import cache
from typing import NamedTuple

import numpy as np

from scanner_code.licenses import data_file
from scanner_code.licenses.table import Table
from scanner_code.licenses.words import MARKUP, SYNONYMS, Array

UNKNOWN, IGNORED = 0, -1
_DECISIVE = (
    b"affero later lesser library agpl gpl lgpl "
    b"noncommercial sharealike noderivatives noderivs nc nd sa"
).split()


class Kind(IntEnum):
    TEXT = 1
    CLUE = 8
    """Too weak to name a licence alone."""
    CONTINUOUS = 16
    """Matches only word for word."""


class Role(IntEnum):
    """What a word is to its rule."""

    REQUIRED = 1
    NAME = 2
    """It is part of the name of the rule's licence."""


class Match(NamedTuple):
    """A rule found between two words of a text. The best one sorts last."""

    score: float
    is_exact: bool
    start: int
    end: int
    rule: int
    gaps: tuple[int, ...] = ()
    """The words inside it that are not the rule's, counted from `start`."""
    lacks_name: bool = False
    """At some place where the rule names its licence, the text does not."""


class Rules:
    """Arrays with one value for each rule, but for `words` and `roles`, which `span` cuts."""

    def __init__(self) -> None:
        vocabulary = data_file("vocabulary.txt").read_bytes().split()
        self.numbers = dict(zip(vocabulary, range(1, len(vocabulary) + 1), strict=True))
        self.numbers |= dict.fromkeys(MARKUP, IGNORED)
        self.numbers |= {word: self.numbers[usual] for word, usual in SYNONYMS.items()}
        self.is_decisive = np.zeros(len(vocabulary) + 1, bool)
        """For each word, whether it distinguishes one licence of a family from another."""
        self.is_decisive[[self.numbers[word] for word in _DECISIVE]] = True
        self.words, self.roles = _array("words"), _array("roles")
        self.lengths, self.hashes = _array("lengths"), _array("hashes")
        self.kinds, self.relevances = _array("kinds"), _array("relevances")
        self.least_coverages, self.gram_counts = _array("least_coverages"), _array("gram_counts")
        self.anchors = Table.load("anchors", _array)
        """Every rule, by its rarest gram, or by all its words if it has fewer."""
        self.anchor_offsets = _array("anchor_offsets")
        self.grams = Table.load("grams", _array)
        """The rules that may match in part, by each of their grams."""
        self._starts, self._id_set_of = _array("starts"), _array("id_sets")
        self._id_sets: list[list[str]] = json.loads(data_file("id_sets.json").read_bytes())

    def span(self, rule: int) -> slice:
        return slice(self._starts[rule], self._starts[rule] + self.lengths[rule])

    def ids(self, rule: int) -> list[str]:
        """Return a rule's SPDX ids. One with none still claims its words, so no other can."""
        return self._id_sets[int(self._id_set_of[rule])]


@cache
def load_rules() -> Rules:
    return Rules()


def _array(name: str) -> Array:
    # Mapped, so that workers share the pages and read only those that they touch.
    return np.asarray(np.load(data_file(f"{name}.npy"), mmap_mode="r"))

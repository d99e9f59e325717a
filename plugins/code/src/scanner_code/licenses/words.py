"""Text as words, and runs of words as hashes. Rules and files go through the same code."""

import re
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]

GRAM = 4
"""The words in a gram: the shortest run that leads to a rule."""

MARKUP = frozenset(
    b"+ a amp apos blockquote br class div dnl em gt h1 h2 h3 h4 h5 hr href img ldquo li "
    b"lsquo lt mdash nbsp ndash ol p para pre quot rdquo rem rsquo span src td th tr ul".split()
)
"""Words that HTML and comment leaders put into a licence's text."""

SYNONYMS = {b"v%d" % number: b"%d" % number for number in range(1, 5)} | {b"licence": b"license"}

_FOLDED = bytes(
    ord(chr(byte).lower()) if chr(byte).isalnum() and byte < 128 else
    byte if byte >= 128 or byte == ord("+") else ord(" ")
    for byte in range(256)
)  # fmt: skip
_OTHER_PUNCTUATION = re.compile(r"[^\x00-\x7f\w]")
_BASE = 0x9E3779B97F4A7C15
_INVERSE = pow(_BASE, -1, 1 << 64)


def to_bytes(text: str) -> bytes:
    """Return UTF-8 in which all that is not ASCII is part of a word."""
    return (text if text.isascii() else _OTHER_PUNCTUATION.sub(" ", text)).encode()


def fold(data: bytes) -> bytes:
    """Lower the case and blank the punctuation, but for the plus of `GPL-2+`. No byte moves."""
    return data.translate(_FOLDED).replace(b" +", b"  ")


class Hashes:
    """Returns the hash of any run of some word numbers in constant time."""

    def __init__(self, words: Array) -> None:
        count = len(words) + 1
        self._sums = np.zeros(count, np.uint64)
        np.cumsum(words * np.cumprod(np.full(count - 1, _BASE, np.uint64)), out=self._sums[1:])
        self._shifts = np.cumprod(np.full(count, _INVERSE, np.uint64))

    def between(self, starts: Array, ends: Array) -> Array:
        return (self._sums[ends] - self._sums[starts]) * self._shifts[starts]


def runs(words: Array) -> list[Array]:
    """Return the hashes of all runs of one word, of two, and so on up to the grams."""
    found = [words.astype(np.uint64) * np.uint64(_BASE)]
    for before in range(1, GRAM):
        found.append((found[-1][:-1] ^ words[before:]) * np.uint64(_BASE))
    return found


def spread(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Return every number of some ranges, after the index of the range that each came from."""
    lengths = ends.astype(np.int64) - starts
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + (starts - np.cumsum(lengths) + lengths)[owners]

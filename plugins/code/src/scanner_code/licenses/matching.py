"""Finds the rules that best explain a passage: word for word first, then in part."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import pairwise

import numpy as np

from scanner_code.licenses.alignment import align
from scanner_code.licenses.passage import Passage
from scanner_code.licenses.rules import Kind, Match, Role, Rules
from scanner_code.licenses.words import GRAM, Array, Hashes, runs

_ANCHORS_AT_ONCE = 10_000
_REGION_GAP = 20
"""Words that no gram covers, after which a new region starts."""
_LONGEST_REGION = 20_000
_LEAST_NEWS = 5
"""A region is matched in part only if exact matches leave this many of its grams over."""
_WHOLE_TEXT = 120
"""An exact match of a licence's text of this many words is beyond doubt."""
_CANDIDATES = 8
_LEAST_SHARE = 0.3
"""Of a candidate's grams, in the region."""
_MOST_OVERLAP = 0.3
_LEAST_GAP = 3
_TAKEN, _GAP = 1, 2


def best_matches(passage: Passage, rules: Rules) -> list[Match]:
    """Return matches that hardly overlap, in the order of the text."""
    size = len(passage.words)
    exact = list(_exact(passage, rules))
    chosen = _choose(exact, size)
    explained, certain = np.zeros(size, bool), np.zeros(size, bool)
    for match in chosen:
        explained[match.start : match.end] = True
        if rules.kinds[match.rule] & Kind.TEXT and match.end - match.start > _WHOLE_TEXT:
            certain[match.start : match.end] = True
    places, _ = rules.grams.find(passage.runs[-1])
    places = places[~(certain[places] | certain[places + GRAM - 1])]
    is_news = ~(explained[places] & explained[places + GRAM - 1])
    partial = []
    for first, last in _regions(places):
        if np.count_nonzero(is_news[first:last]) >= _LEAST_NEWS:
            start, end = int(places[first]), int(places[last - 1]) + GRAM
            partial += [
                match._replace(start=match.start + start, end=match.end + start)
                for match in _partial(passage.words[start:end].tobytes(), rules)
            ]
    partial = [_renamed(match, chosen, rules) for match in partial]
    return sorted(_choose(exact + partial, size) if partial else chosen, key=lambda m: m.start)


def _renamed(match: Match, exact: list[Match], rules: Rules) -> Match:
    """Credit a notice to the licence whose name stands in the place of the rule's own.

    OpenSSL 3's header is that of OpenSSL 1, but for the name.
    """
    if not match.lacks_name:
        return match
    for other in exact:
        if other.start < match.end and match.start < other.end:
            ids, roles = rules.ids(other.rule), rules.roles[rules.span(other.rule)]
            names = np.flatnonzero(roles & Role.NAME) + other.start - match.start
            is_other = set(ids).isdisjoint(rules.ids(match.rule))
            if is_other and len(names) and set(match.gaps).issuperset(names.tolist()):
                return match._replace(rule=other.rule)
    return match


def _exact(passage: Passage, rules: Rules) -> Iterator[Match]:
    found, slots = rules.anchors.find(np.concatenate(passage.runs))
    if not len(found):
        return
    firsts = np.cumsum([0, *map(len, passage.runs)])
    places = found - firsts[firsts.searchsorted(found, "right") - 1]
    hashes = Hashes(passage.words)
    for first in range(0, len(found), _ANCHORS_AT_ONCE):
        owners, numbers = rules.anchors.rules_in(slots[first : first + _ANCHORS_AT_ONCE])
        starts = np.maximum(places[first + owners] - rules.anchor_offsets[numbers], 0)
        ends = np.minimum(starts + rules.lengths[numbers], len(passage.words))
        same = hashes.between(starts, ends) == rules.hashes[numbers]
        for start, end, rule in np.column_stack([starts, ends, numbers])[same].tolist():
            is_strict = end - start <= GRAM or rules.kinds[rule] & Kind.CONTINUOUS
            if not (is_strict and passage.unknown_words(start, end)):
                yield Match(end - start, True, start, end, rule)


def _regions(places: Array) -> Iterator[tuple[int, int]]:
    """Cut the places of known grams into runs that lie close together."""
    cuts = [0, *(np.flatnonzero(np.diff(places) > _REGION_GAP) + 1).tolist(), len(places)]
    for first, last in pairwise(cuts):
        for start in range(first, last, _LONGEST_REGION):
            yield start, min(last, start + _LONGEST_REGION)


@lru_cache(maxsize=512)  # The files of one project repeat one header.
def _partial(packed_words: bytes, rules: Rules) -> list[Match]:
    """Take the best match in a region, then the best in what is left, and so on."""
    words = np.frombuffer(packed_words, np.uint32)
    places, slots = rules.grams.find(runs(words)[-1])
    free, matches = np.ones(len(words), bool), []
    while np.count_nonzero(left := free[places] & free[places + GRAM - 1]) >= _LEAST_NEWS:
        counts = rules.grams.count_rules(np.unique(slots[left]), len(rules.lengths))
        candidates = np.flatnonzero(counts > _LEAST_SHARE * rules.gram_counts)
        merits = counts[candidates] ** 3.0 / rules.gram_counts[candidates] ** 2.0
        ranked = candidates[np.argsort(-merits, kind="stable")].tolist()
        if (best := _best_of(ranked, words * free, rules)) is None:
            break
        matches.append(best)
        free[best.start : best.end] = False
    return matches


def _best_of(ranked: list[int], words: Array, rules: Rules) -> Match | None:
    for start in range(0, min(len(ranked), 3 * _CANDIDATES), _CANDIDATES):
        tried = (align(words, rule, rules) for rule in ranked[start : start + _CANDIDATES])
        if best := max(filter(None, tried), default=None):
            return best
    return None


def _choose(matches: Iterable[Match], size: int) -> list[Match]:
    taken, chosen = bytearray(size), []
    for match in sorted(matches, reverse=True):
        start, end = match.start, match.end
        # An exact match may also explain the words in which a text departs from a longer rule.
        if taken.count(_TAKEN, start, end) <= _MOST_OVERLAP * (end - start) or (
            match.is_exact and taken.count(_GAP, start, end) >= max(_LEAST_GAP, (end - start) / 6)
        ):
            taken[start:end] = [_TAKEN] * (end - start)
            for gap in match.gaps:
                taken[start + gap] = _GAP
            chosen.append(match)
    return chosen

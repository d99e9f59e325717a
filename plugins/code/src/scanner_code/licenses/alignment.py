"""Lines one rule up with a region that has only part of it, or has words of its own."""

import numpy as np

from scanner_code.licenses.rules import Match, Role, Rules
from scanner_code.licenses.words import GRAM, Array, runs, spread

_SEED = GRAM - 1
_LONGEST_GAP = 50
_MISSING_COST = 1
_EXTRA_COST = 0.1
_DECISIVE_COST = 10
_MOST_REPEATS = 100
_TELLING_BLOCK = 14
"""A longer block is no surer, so it must not be preferred to a nearer one."""
_LONG_RULE = 100

Block = tuple[int, int, int]
"""Words that agree: their number, and where they start in the region and in the rule."""


def align(region: Array, rule: int, rules: Rules) -> Match | None:
    """Return a rule's match among a region's words, if it is good enough."""
    words, roles = rules.words[rules.span(rule)], rules.roles[rules.span(rule)]
    length = len(words)
    if not (blocks := _blocks(runs(region)[_SEED - 1], runs(words)[_SEED - 1])):
        return None
    chain = _chain(blocks)
    start, end = min(b[1] for b in chain), max(b[1] + b[0] for b in chain)
    present, extra = np.zeros(length, bool), np.ones(end - start, bool)
    for size, here, there in chain:
        present[there : there + size] = True
        extra[here - start : here - start + size] = False
    matched = int(np.count_nonzero(present))
    least = max(
        rules.least_coverages[rule] / 100, 1 if length < 10 else 0.8 if length < 15 else 0.5
    )
    if matched < least * length or (roles[~present] & Role.REQUIRED).any():
        return None
    # "The text of the ... is in this folder" fits every licence but for the name.
    names = set(words[roles & Role.NAME != 0].tolist())
    if length < _LONG_RULE and not names.issubset(region[start:end].tolist()):
        return None
    gaps = tuple(np.flatnonzero(extra).tolist())
    score = matched - _MISSING_COST * (length - matched) - _EXTRA_COST * len(gaps)
    differences = np.concatenate([words[~present], region[start:end][extra]])
    score -= _DECISIVE_COST * np.count_nonzero(rules.is_decisive[differences])
    lacks_name = length < _LONG_RULE and bool((roles[~present] & Role.NAME).any())
    return Match(float(score), False, start, end, rule, gaps, lacks_name)


def _blocks(region: Array, rule: Array) -> list[Block]:
    order = rule.argsort(kind="stable")
    known = rule[order]
    firsts = known.searchsorted(region)
    lasts = np.minimum(known.searchsorted(region, "right"), firsts + _MOST_REPEATS)
    here, found = spread(firsts, lasts)
    if not len(here):
        return []
    # Sorted by diagonal and then by place, the seeds of one block are consecutive numbers.
    width = len(region) + 1
    codes = np.sort((order[found] - here + width) * width + here)
    edges = np.flatnonzero(np.diff(codes, prepend=-2, append=-2) != 1)
    diagonals, starts = np.divmod(codes[edges[:-1]], width)
    columns = np.diff(edges) + _SEED - 1, starts, starts + diagonals - width
    return list(zip(*(column.tolist() for column in columns), strict=True))


def _chain(blocks: list[Block]) -> list[Block]:
    """Grow the longest block both ways, by the blocks that are near and in order."""
    longest = max(blocks)
    mirrored = [(size, -here - size, -there - size) for size, here, there in (longest, *blocks)]
    before = _following(mirrored[0], mirrored)
    return [
        *((size, -here - size, -there - size) for size, here, there in before),
        longest,
        *_following(longest, blocks),
    ]


def _following(block: Block, blocks: list[Block]) -> list[Block]:
    waiting = sorted((each for each in blocks if each[1] > block[1]), key=lambda each: each[1])
    chain: list[Block] = []
    first = 0
    while True:
        here, there = block[1] + block[0], block[2] + block[0]
        best: tuple[float, int] | None = None
        for index in range(first, len(waiting)):
            size, start, at = waiting[index]
            if start - here > _LONGEST_GAP:
                break
            # Neighbours may share a word or two, where a phrase repeats.
            if min(start - here, at - there) > -_SEED and at - there <= _LONGEST_GAP:
                merit = min(size, _TELLING_BLOCK) - max(start - here, at - there) / 4
                if merit > 0 and (best is None or merit > best[0]):
                    best = merit, index
        if best is None:
            return chain
        chain.append(block := waiting[best[1]])
        first = best[1] + 1

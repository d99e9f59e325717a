"""Decides which matches name a licence."""

import re
from collections.abc import Iterator

from scanner_code.licenses.matching import best_matches
from scanner_code.licenses.passage import Passage
from scanner_code.licenses.rules import Kind, Match, Rules, load_rules
from scanner_code.licenses.spdx import expression_ids
from scanner_code.licenses.words import to_bytes

_TAG = re.compile(
    rb"(?i)(?:SPDX[- ]Licen[sc]e[- ]Identifier:?|\nLicense-Expression:)([\w \t().+:-]*)"
)

_LIST_LENGTH, _LIST_GAP, _LONGEST_NAME = 15, 100, 20
"""A table has this many licences, at most so many words apart, each in at most so many words."""

_SHORT = 15
"""A match of fewer words may be an accident, so what stands around it is looked at."""
_LOW_RELEVANCE = 60
_CONTEXT_BYTES = 200
_LONGEST_IDENTIFIER = 5
_LABEL = re.compile(rb"(?i)\w*licen[sc]e\w*\W+")
_JOINED = re.compile(rb"[^\W_]_[^\W_]")
_OPERATOR = re.compile(rb"[a-z](\.[a-z]|\[|\(\w| ?= ?\w)")
_USED = re.compile(rb"[ \t]*=|\(|\.[a-z]+ ?[(;)=]")
_ABOUT_LICENSING = re.compile(rb"(?i)(?<![\w.])(licen[sc]|copyright|released under|terms)[a-z]*\b")

_OPENING_BYTES = 1000
_WHOLE_TEXT = 70
_CHOICE = re.compile(
    rb"(?i)\b(dual|doubly|either(?!\s+version)|your\s+choice|choose|two\s+(\w+\s+)?licen[sc]es|both)\b"
)
_OF_OTHERS = re.compile(rb"(?i)third.party|3rd.party|bundle|vendor|external|subcomponent")


def detect(text: str) -> list[str]:
    """Return the sorted SPDX ids of the licences and exceptions in a text."""
    ids: set[str] = set()

    def take_tag(tag: re.Match[bytes]) -> bytes:
        found, _ = expression_ids(tag[1].decode())
        ids.update(found)
        return b"" if found else tag[0]

    rules = load_rules()
    data = to_bytes(text)
    # The pattern alone would take as long as all the rest.
    has_tag = b"spdx" in data.lower() or b"License-Expression" in data
    passage = Passage(_TAG.sub(take_tag, data) if has_tag else data, rules)
    for match in _outside_lists(best_matches(passage, rules), rules):
        if not ids.issuperset(found := rules.ids(match.rule)) and _counts(match, passage, rules):
            ids.update(found)
    return sorted(ids)


def stated(text: str) -> list[str]:
    """Return the ids of the licence that a licence file grants, which is the one it starts with.

    Later ones are those of bundled code, unless the file offers a choice.
    """
    rules, data = load_rules(), to_bytes(text)
    tag = _TAG.search(data, 0, _OPENING_BYTES)
    if tag and (ids := expression_ids(tag[1].decode())[0]):
        return sorted(ids)
    passage = Passage(data, rules)
    own: list[Match] = []
    has_choice, position = False, 0
    for match in best_matches(passage, rules):
        start, end = passage.extent(match)
        is_text = match.end - match.start >= _WHOLE_TEXT
        # The words of a licence's own text say nothing about the file.
        prose, position = data[position : start if is_text else end], end
        if own and _OF_OTHERS.search(prose):
            break
        has_text = any(each.end - each.start >= _WHOLE_TEXT for each in own)
        has_choice |= not has_text and bool(_CHOICE.search(prose))
        # A whole text with no SPDX id is the licence too, and what follows it is not.
        if (is_text and not own) or (rules.ids(match.rule) and _counts(match, passage, rules)):
            own.append(match)
    # A title such as "BSD License" is vaguer than the notice or text below it.
    long = [match for match in own if match.end - match.start >= _SHORT]
    chosen = (long if len(long) > 1 else own) if has_choice else (long or own)[:1]
    return sorted({id for match in chosen for id in rules.ids(match.rule)})


def _outside_lists(matches: list[Match], rules: Rules) -> Iterator[Match]:
    """Leave out tables of licences' names, such as a packaging tool has."""
    rows: list[list[Match]] = []
    for match in matches:
        last = rows[-1][-1] if rows else None
        is_near = last and match.start - last.end <= _LIST_GAP and _is_name(last)
        if is_near and _is_name(match):
            rows[-1].append(match)
        else:
            rows.append([match])
    for row in rows:
        if len({id for match in row for id in rules.ids(match.rule)}) < _LIST_LENGTH:
            yield from row


def _is_name(match: Match) -> bool:
    return match.end - match.start <= _LONGEST_NAME


def _counts(match: Match, passage: Passage, rules: Rules) -> bool:
    if rules.kinds[match.rule] & Kind.CLUE:
        return False
    if (length := match.end - match.start) >= _SHORT:
        return True
    data, (start, end) = passage.data, passage.extent(match)
    if data.count(b"\n", start, end) > length + 1:
        return False
    if length <= _LONGEST_IDENTIFIER and _is_code(data, start, end):
        return False
    if length == 1 or rules.relevances[match.rule] < _LOW_RELEVANCE:
        return bool(
            _ABOUT_LICENSING.search(data, max(0, start - _CONTEXT_BYTES), end + _CONTEXT_BYTES)
        )
    return True


def _is_code(data: bytes, start: int, end: int) -> bool:
    """Return True for `MIT_LICENSE` and `gpl = 2`, but not for `MODULE_LICENSE("GPL")`."""
    matched = data[start:end]
    if b"/" in matched:  # A URL or path may hold anything.
        return False
    if label := _LABEL.match(matched):
        start += label.end()
    is_joined = _JOINED.search(data, max(0, start - 2), end + 2)
    return bool(is_joined or _OPERATOR.search(data, start, end) or _USED.match(data, end))

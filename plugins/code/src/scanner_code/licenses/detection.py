"""Decides which matches name a licence."""

import re

from scanner_code.licenses.matching import best_matches
from scanner_code.licenses.passage import Passage
from scanner_code.licenses.rules import Kind, Match, Rules, load_rules
from scanner_code.licenses.spdx import expression_ids
from scanner_code.licenses.words import GRAM, to_bytes

_TAG = re.compile(rb"SPDX[- ](?i:Licen[sc]e[- ]Identifier):?([\w \t().+:-]*)")
_SHORT = 15
_CONTEXT_BYTES = 200
_ABOUT_LICENSING = re.compile(rb"(?i)(?<![\w.])(licen[sc]|copyright|released under|terms)[a-z]*\b")


def detect(text: str) -> list[str]:
    """Give the sorted SPDX ids of the licences and exceptions in a text."""
    ids: set[str] = set()

    def take_tag(tag: re.Match[bytes]) -> bytes:
        found, _ = expression_ids(tag[1].decode())
        ids.update(found)
        return b"" if found else tag[0]

    rules = load_rules()
    passage = Passage(_TAG.sub(take_tag, to_bytes(text)), rules)
    for match in best_matches(passage, rules):
        if not ids.issuperset(found := rules.ids(match.rule)) and _counts(match, passage, rules):
            ids.update(found)
    return sorted(ids)


def _counts(match: Match, passage: Passage, rules: Rules) -> bool:
    if rules.kinds[match.rule] & Kind.CLUE:
        return False
    if (length := match.end - match.start) >= _SHORT:
        return True
    data, (start, end) = passage.data, passage.extent(match)
    if data.count(b"\n", start, end) > length + 1:
        return False
    if length <= GRAM and b"_" in data[max(0, start - 1) : end + 1]:
        return False
    if length == 1 or rules.relevances[match.rule] < 60:
        return bool(_ABOUT_LICENSING.search(data, max(0, start - _CONTEXT_BYTES), end + _CONTEXT_BYTES))
    return True

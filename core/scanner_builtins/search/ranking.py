"""Finds the records that meet a text search, and puts them in order of relevance."""

from collections.abc import Iterator, Sequence

from scanner_builtins.search.index import Index
from scanner_builtins.search.ordering import Order, Place, ordered
from scanner_builtins.search.store import Matches
from scanner_builtins.search.text_query import Term

Relevance = tuple[int, float]
"""Minus the number of terms in a name or title, then the text's score. The lowest is the best."""


def meeting_text(index: Index, clauses: Sequence[Sequence[Term]], among: Matches) -> Matches:
    for clause in clauses:
        narrowed = index.within(among)
        among = Matches().union(*(_meeting(narrowed, term, among) for term in clause))
    return among


def ranked(
    index: Index, matches: Matches, terms: Sequence[str], order: Order, after: Place
) -> Iterator[tuple[Relevance, int]]:
    """Yield numbers, the most relevant first, and then in `order`. `after` holds both."""
    mark = tuple(after[:2])
    for relevance, group in _groups(index, matches, terms):
        if relevance == mark:
            yield from ((relevance, number) for number in ordered(index, group, order, after[2:]))
        elif relevance > mark:
            numbers = ordered(index, group, order) if len(group) > 1 else group
            yield from ((relevance, number) for number in numbers)


def _meeting(index: Index, term: Term, among: Matches) -> Matches:
    found = index.full_text().holding(term.text) & among
    found |= index.mentioning(term.text, among - found)
    return among - found if term.is_excluded else found


def _groups(
    index: Index, matches: Matches, terms: Sequence[str]
) -> Iterator[tuple[Relevance, Matches]]:
    full_text = index.full_text()
    with_at_least = [matches.copy()]  # For each count, the records with so many terms in a name.
    for named in map(full_text.named, terms):
        with_at_least.append(Matches())
        for count in range(len(with_at_least) - 1, 0, -1):
            with_at_least[count] |= with_at_least[count - 1] & named
    done = Matches()
    for count, members in reversed(list(enumerate(with_at_least))):
        if left := members - done:
            for score, group in full_text.by_score(terms, left):
                left -= group
                yield (-count, score), group
            yield (-count, 0.0), left
        done = members

"""Which facets the page offers, and in what order."""

from collections.abc import Sequence
from itertools import islice
from typing import Any

from scanner_builtins.search import OWN_FIELDS, Matches, Search
from scanner_core import Body

MAX_FACETS = 24
MAX_VALUES = 2000
_MOST_CANDIDATES = 64
_DECLARED_WEIGHT = 3
_LONGEST_VALUE = 80
_NO_USE_TO_COUNT = {
    *("id", "item_id", "location", "filename", "size", "asset_count", "modified_time", "sha1"),
    *("datetime", "start_datetime", "end_datetime", "too_many_values", "time:gaps"),
    *("text_length", "created"),
}


def facet_lists(
    search: Search, unfaceted: Matches, chosen: dict[str, Matches], pinned: Sequence[str]
) -> Body:
    """Return the pinned, chosen and best `facets` with their counts, and all `facet_names`."""
    named = (f"properties.{n}" if n in OWN_FIELDS else n for n in search.catalog.declared_facets())
    declared = {search.field(name, strict=False) for name in ("collection_id", *named)}
    matches, sizes = unfaceted.intersection(*chosen.values()), search.facets()
    reach = {name: search.having(name).intersection_cardinality(matches) for name in sizes}
    candidates = [
        name
        for name, size in sizes.items()
        if reach[name]
        and (size > 1 or reach[name] < len(matches))
        and size <= MAX_VALUES
        and name not in _NO_USE_TO_COUNT
        and (name in declared or "." not in name.removeprefix("properties."))
    ]
    candidates.sort(key=lambda name: (name not in declared, -reach[name], name))
    required = [name for name in dict.fromkeys((*pinned, *chosen)) if name in sizes]
    counts, scores = {}, {}
    for name in dict.fromkeys((*required, *candidates[:_MOST_CANDIDATES])):
        # A facet is counted under all choices but its own, so that its other values are shown.
        among = unfaceted.intersection(*(each for other, each in chosen.items() if other != name))
        counts[name] = found = search.counts(among, name, skip_long=True)
        if name in required or (found and _is_category(found, name in declared)):
            held = search.having(name).intersection_cardinality(among)
            weight = _DECLARED_WEIGHT if name in declared else 1
            scores[name] = weight * _split(list(found.values()), held, len(among))
    ranked = sorted(scores, key=lambda name: (name not in pinned, -scores[name], name))
    return {
        "facets": [
            {
                "name": name,
                # As text, since a browser would round a long number.
                "values": [(str(v), n) for v, n in islice(counts[name].items(), MAX_VALUES)],
                "is_cut": len(counts[name]) > MAX_VALUES,
            }
            for place, name in enumerate(ranked)
            if place < MAX_FACETS or name in required
        ],
        "facet_names": sorted(name for name in sizes if reach[name]),
    }


def _split(counts: list[int], held: int, total: int) -> float:
    """Return 0 to 1: high if most records have the facet, and its values make even groups."""
    if not (uses := sum(counts)):
        return 0
    impurity = 1 - sum((count / uses) ** 2 for count in counts)
    grouped = 1 - counts.count(1) / (uses + 1)  # Near 0 for an identifier.
    return held / total * impurity * grouped


def _is_category(counts: dict[Any, int], is_declared: bool) -> bool:
    """Return whether a facet's values name groups, and are not prose or identifiers."""
    longest = max(len(str(value)) for value in islice(counts, 5))
    if is_declared:
        return max(counts.values()) > 1 or longest <= _LONGEST_VALUE // 2
    alone = sum(count == 1 for count in counts.values())
    return longest <= _LONGEST_VALUE and 2 * alone <= sum(counts.values())

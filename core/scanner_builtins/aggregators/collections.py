"""The `collections` aggregator."""

from collections.abc import Iterable, Iterator

import attrs

from scanner_builtins.aggregators.merging import MOST_VALUES, Merged
from scanner_core import Aggregator, Body, Grouping, hookimpl


@attrs.frozen
class Collections(Aggregator):
    """Makes a collection of items: their extent, and a summary of their facets."""

    hooks_version = 1
    result_version = 2

    @hookimpl
    def key(self, body: Body, grouping: Grouping) -> str:
        return str(body["collection_id"])

    @hookimpl
    def aggregate(self, bodies: Iterator[Body], grouping: Grouping) -> Iterable[tuple[str, Body]]:
        names = dict.fromkeys((*grouping.aggregation_facets, *grouping.search_facets))
        merged = Merged(bodies, names, grouping.number_facets)
        facets = merged.facets()
        lists = {
            name: value if isinstance(value, list) else [value]
            for name in names
            if (value := facets.get(name)) is not None
        }
        own: Body = {
            "type": "collection",
            "item_count": merged.count,
            "summaries": {name: each for name, each in lists.items() if len(each) <= MOST_VALUES}
            | {name: merged.ranges[name] for name in sorted(merged.ranges)},
            "extent": {},
        }
        if merged.box:
            own["extent"]["spatial"] = {"bbox": [merged.box]}
        if merged.times:
            start, end = merged.times
            own["extent"]["temporal"] = {"interval": [(start, None if merged.is_ongoing else end)]}
        yield grouping.collection_id, {"type": "collection"} | grouping.collection_fields | own

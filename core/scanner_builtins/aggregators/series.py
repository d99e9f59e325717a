"""The `series` aggregator."""

from collections.abc import Iterable, Iterator

import attrs

from scanner_builtins.aggregators.items import Items
from scanner_core import Body, Grouping, hookimpl


@attrs.frozen
class SeriesItems(Items):
    """Makes an item of each series that the method `series` found, and gives it a title.

    The title is the one that all of the series' headers agree on, or else is made of its path.
    """

    hooks_version = 1
    result_version = 1

    @hookimpl
    def aggregate(self, bodies: Iterator[Body], grouping: Grouping) -> Iterable[tuple[str, Body]]:
        for id, item in super().aggregate(bodies, grouping):
            facets = item["properties"]
            title = facets.pop("series_title", None)
            if title and not (facets.get("title") and isinstance(facets["title"], str)):
                facets["title"] = title
            yield id, item

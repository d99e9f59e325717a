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
        for id, item in super().aggregate(map(_without_own_series, bodies), grouping):
            facets = item["properties"]
            title = facets.pop("series_title", None)
            if title and not (facets.get("title") and isinstance(facets["title"], str)):
                facets["title"] = title
            yield id, item


def _without_own_series(body: Body) -> Body:
    """A thumbnail that has joined its data would otherwise bring the series of thumbnails."""
    facets = body["properties"]
    if not body["item_id"].endswith(facets.get("series_id", "")):
        del facets["series_id"]
        facets.pop("series_title", None)
    return body

"""Aggregators fold many records into one."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

import msgspec

from scanner_core.api.asset import Body
from scanner_core.api.plugin import Plugin, hookspec


class Grouping(msgspec.Struct, frozen=True):
    """What a workflow says about items and their collection."""

    collection_id: str = "unsorted"
    aggregation_facets: tuple[str, ...] = ()
    search_facets: tuple[str, ...] = ()
    collection_fields: dict[str, Any] = {}
    number_facets: tuple[str, ...] = ()


class Aggregator(Plugin, ABC):
    """Folds each group of records into one or a few."""

    @hookspec
    def key(self, body: Body, grouping: Grouping) -> str:
        """Return the key of a record's group. The assets of one item must share a group."""
        return str(body["item_id"])

    @hookspec
    @abstractmethod
    def aggregate(self, bodies: Iterator[Body], grouping: Grouping) -> Iterable[tuple[str, Body]]:
        """Yield the id and body of each record that one group makes.

        Assets come by item id, folder and name; items by id. A group may not fit in memory.
        """

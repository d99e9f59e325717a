"""The search that the page's address holds."""

from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Literal

import attrs
from fastapi import Request

from scanner_builtins.search import Matches, Query, Search, UnknownFacet


@attrs.frozen
class Selection:
    namespace: str
    query: Query
    """All conditions but the facets."""
    facets: dict[str, list[str]]
    pinned: list[str]
    """The facets to list, however they rank."""

    def by_facet(self, search: Search) -> dict[str, Matches]:
        """Return the matches of each facet that the namespace knows."""
        chosen = {}
        for name, values in self.facets.items():
            with suppress(UnknownFacet):  # The caller reports those that are left out.
                chosen[name] = search.find(Query(facets={name: values}))
        return chosen

    def find(self, search: Search) -> Matches:
        return search.find(attrs.evolve(self.query, facets=self.facets))


def selection(
    request: Request,
    namespace: Literal["items", "assets"] = "items",
    text: str = "",
    time: str = "",
    bbox: str = "",
    where: str = "",
) -> Selection:
    given = request.query_params
    facets = {key[2:]: given.getlist(key) for key in given if key.startswith("f.")}
    query = Query(text=text, time=time or None, bbox=bbox or None, where=where or None)
    return Selection(namespace, query, facets, given.getlist("facet"))


def is_unwritten(catalogs: Sequence[Path]) -> bool:
    """Return whether a config is served before its first run."""
    return len(catalogs) == 1 and not catalogs[0].exists()

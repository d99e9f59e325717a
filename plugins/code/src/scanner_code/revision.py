"""The `revision` aggregator."""

from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import attrs

from scanner_code.tree import Tree
from scanner_core import Aggregator, Body, Facets, Grouping, hookimpl, load_plugin


@attrs.frozen
class Revision(Aggregator):
    """Makes an item of a revision or project: its languages, licences and merged metadata."""

    hooks_version = 1
    result_version = 2

    @hookimpl
    def key(self, body: Body, grouping: Grouping) -> str:
        """The revisions of a project share a group, so that one of them can be `latest`."""
        facets = body["properties"]
        if "repository" not in facets or "project" not in grouping.aggregation_facets:
            return str(body["item_id"])
        in_repository = str(facets["project"]).removeprefix(f"{facets['repository']}/@")
        folder = in_repository.partition("/")[2]
        return f"{grouping.collection_id}/{facets['repository']}/@/{folder}"

    @hookimpl
    def aggregate(self, bodies: Iterator[Body], grouping: Grouping) -> Iterable[tuple[str, Body]]:
        aggregator, items = load_plugin("aggregator", "scanner-core:items")(), {}
        for _, members in groupby(bodies, itemgetter("item_id")):
            tree = Tree()
            [(id, body)] = aggregator.aggregate(map(tree.take, members), grouping)
            body["properties"] |= tree.facets(body["properties"])
            items[id] = body
        _mark_latest([body["properties"] for body in items.values()])
        return items.items()


def _mark_latest(items: list[Facets]) -> None:
    revisions = [each for each in items if isinstance(each.get("revision"), str)]
    parents = {id for each in revisions for id in each.get("commit_parents", ())}

    def rank(facets: Facets) -> tuple[str, str, bool, str]:
        # A rebase makes many commits in one second.
        is_tip = str(facets.get("commit")) not in parents
        time = facets.get("end_datetime", "")
        return facets.get("version_key", ""), time, is_tip, facets["revision"]

    highest = max(map(rank, revisions), default=None)
    for facets in revisions:
        facets["latest"] = rank(facets) == highest

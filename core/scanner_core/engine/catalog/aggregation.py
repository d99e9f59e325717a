"""Reads groups of stored records and folds them, whole or as one output may see them."""

import itertools
import sqlite3
from collections import deque
from collections.abc import Collection, Iterable, Iterator
from typing import Any, NamedTuple

import msgspec

from scanner_core.api.asset import Body
from scanner_core.api.findings import CheckedItem
from scanner_core.engine.catalog.compression import DamagedCatalog
from scanner_core.engine.catalog.database import EACH, Database, each
from scanner_core.engine.catalog.plans import PlanTable
from scanner_core.engine.catalog.scopes import Audience
from scanner_core.engine.workflow.folding import Role, fold, refuse_mixed, refuse_shared_id
from scanner_core.engine.workflow.item_checking import ItemReport, check_items, outcome, to_check
from scanner_core.engine.workflow.prefolding import Prefold, digest_of

CATALOG_ERRORS = (sqlite3.Error, DamagedCatalog)
"""These are not the fault of an aggregator, and end the run."""

_MOST_HELD = 2000
"""Checks get the assets of a group up to this size from memory, and read a larger one again."""
_CHECKED_AT_ONCE = 100

_decode = msgspec.json.Decoder().decode


class Member(NamedTuple):
    group: str
    id: str
    number: int


class FoldedItem(NamedTuple):
    body: bytes
    group: str
    collection: str
    plans: Collection[int]
    audience: Audience
    report: ItemReport | None


_Folded = tuple[dict[str, FoldedItem], list[CheckedItem]]
"""A group's items, and those of them that are yet to be checked."""


class _AssetsOfItem:
    """Reads an item's assets each time that it is iterated."""

    def __init__(self, db: Database, id: str, condition: str) -> None:
        self._db, self._id, self._condition = db, id, condition

    def __iter__(self) -> Iterator[Body]:
        rows = self._db.execute(
            "SELECT a.dictionary, a.data FROM assets a JOIN folders f ON f.id = a.folder "
            "WHERE a.item = (SELECT number FROM item_ids WHERE id = ?) "
            f"AND {self._condition} ORDER BY f.uri, a.name",
            (self._id,),
        )
        return (_decode(self._db.decompressor.body(*row)) for row in rows)


class Aggregation:
    def __init__(self, db: Database, plans: PlanTable) -> None:
        self._db, self._plans = db, plans
        self.assets_read = 0
        self.prefolds: dict[str, Prefold] = {}

    def members(self, groups: Iterable[str]) -> list[Member]:
        """Return the items of some groups, sorted."""
        rows = self._db.execute(
            f"SELECT grp, id, number FROM item_ids WHERE grp IN {EACH.replace('?', '?1')} "
            "UNION ALL SELECT id, id, number FROM item_ids "
            f"WHERE id IN {EACH.replace('?', '?1')} AND grp IS NULL",
            (each(groups),),
        )
        return sorted(map(Member._make, rows))

    def fold_items(
        self, members: list[Member], condition: str = "1"
    ) -> Iterator[tuple[str, dict[str, FoldedItem] | Exception]]:
        """Yield each group that has assets, with its items or the exception that it raised.

        `condition` selects among `assets a`.
        """
        rows = self._db.execute(
            "SELECT j.key, a.plan, a.sources, a.role, a.dictionary, a.data FROM json_each(?) j "
            "CROSS JOIN assets a INDEXED BY assets_by_item ON a.item = j.value "
            f"JOIN folders f ON f.id = a.folder WHERE {condition} ORDER BY j.key, f.uri, a.name",
            (each(member.number for member in members),),
        )
        groups = [member.group for member in members]
        folded, check_at = dict[str, _Folded](), self.assets_read + _CHECKED_AT_ONCE
        for group, assets in itertools.groupby(rows, lambda row: groups[row[0]]):
            try:
                folded[group] = self._fold(group, members, assets, condition)
            except CATALOG_ERRORS:
                raise
            except Exception as error:
                yield group, error
            if self.assets_read >= check_at:
                yield from _checked(folded)
                folded, check_at = {}, self.assets_read + _CHECKED_AT_ONCE
        yield from _checked(folded)

    def _fold(
        self, group: str, members: list[Member], rows: Iterator[Any], condition: str
    ) -> _Folded:
        leading, kinds = [next(rows)], set[tuple[int, int, int, int]]()
        # A companion that has joined an item has no say in how the item is made.
        while leading[-1][3] < 0 and (row := next(rows, None)):
            leading.append(row)
        first = leading[-1][1]
        aggregator, grouping = self._plans.aggregator(first), self._plans[first].grouping
        if prefold := self.prefolds.pop(group, None):
            leading += itertools.islice(rows, prefold.count)
        if prefold and _is_fold_of(prefold, leading):
            records, kinds = prefold.records, {row[:4] for row in leading}
            reports, unchecked = prefold.reports, []
            self.assets_read += prefold.count
        else:
            bodies = self._bodies(itertools.chain(leading, rows), kinds)
            held = list(itertools.islice(bodies, _MOST_HELD))
            records = fold(aggregator, grouping, itertools.chain(held, bodies))
            deque(bodies, maxlen=0)  # An aggregator need not read them all.
            reports, unchecked = {}, to_check(records, held)
            for item in unchecked if len(held) == _MOST_HELD else ():
                item.assets = _AssetsOfItem(self._db, item.record.id, condition)
        plans = {kind[1] for kind in kinds if kind[3] >= 0} or {first}
        everyone = frozenset(kind[2] for kind in kinds)
        own: dict[str, set[int]] = {}
        facets: dict[str, list[tuple[str, ...]]] = {}
        for member, plan, sources, role in kinds if len(plans) + len(everyone) > 2 else ():
            own.setdefault(id := members[member].id, set()).add(sources)
            if role == Role.DATA:
                facets.setdefault(id, []).append(self._plans[plan].grouping.aggregation_facets)
        for id, names in facets.items():
            refuse_mixed(id, names)
        collection = grouping.collection_id
        items = {
            id: FoldedItem(
                body,
                group,
                collection,
                plans,
                Audience(frozenset(own.get(id, everyone)), everyone),
                reports.get(id),
            )
            for id, body in records.items()
        }
        return items, unchecked

    def _bodies(self, rows: Iterable[Any], kinds: set[tuple[int, int, int, int]]) -> Iterator[Body]:
        unpack, member, first = self._db.decompressor.body, None, None
        for row in rows:
            self.assets_read += 1
            kinds.add(row[:4])
            body = _decode(unpack(row[4], row[5]))
            if row[3] == Role.DATA:
                plan = self._plans[row[1]]
                if row[0] != member or not first:
                    member, first = row[0], (plan, body)
                elif plan.item_id or first[0].item_id:
                    refuse_shared_id(first, (plan, body))
            yield body


def _is_fold_of(prefold: Prefold, rows: list[Any]) -> bool:
    _, plans, _, _, dictionaries, packed = zip(*rows, strict=True)
    if plans.count(prefold.plan) + dictionaries.count(prefold.dictionary) < 2 * len(rows):
        return False
    return digest_of(packed) == prefold.digest


def _checked(
    groups: dict[str, _Folded],
) -> Iterator[tuple[str, dict[str, FoldedItem] | Exception]]:
    """Check the items that no worker has checked."""
    errors = check_items({group: unchecked for group, (_, unchecked) in groups.items()})
    for group, (items, unchecked) in groups.items():
        if isinstance(error := errors.get(group), CATALOG_ERRORS):
            raise error
        for item in unchecked:
            if item.findings or item.gaps or item.identifiers:
                body, report = outcome(item)
                items[item.record.id] = items[item.record.id]._replace(body=body, report=report)
        yield group, error or items

"""Moves companions and sidecars into the item of the data that shares their stem or folder.

The data must share a config with them. A companion's data must also be in its collection, but a
sidecar follows its data into any. If the data is in several items, they stay where they are.
If the only data is private, they are hidden with it: they join the item 0, and keep their bodies.
"""

from collections.abc import Iterable, Iterator
from itertools import groupby, product
from typing import NamedTuple

import msgspec

from scanner_core.api.asset import Body
from scanner_core.api.ids import asset_id, lone_item_id
from scanner_core.engine.catalog.compression import NO_DICTIONARY, compress
from scanner_core.engine.catalog.database import Database
from scanner_core.engine.catalog.item_ids import mark_dirty, number_items
from scanner_core.engine.catalog.plans import PlanTable
from scanner_core.engine.catalog.rows import LIVE, STORED, StoredAsset
from scanner_core.engine.catalog.sources import SourceTable
from scanner_core.engine.workflow.folding import PlanSummary, Role, SidecarRule, group_key
from scanner_core.engine.workflow.item_naming import LackingFacet, shared_item

_IS_COMPANION = "role NOT IN (0, 1)"  # As the index has it.


class _Host(NamedTuple):
    item: int
    collection: str


_HIDDEN = _Host(0, "")

_Key = tuple[str, ...]
"""A way to find data (such as `stem`), and what the data must have."""


def joined(text: bytes, item: str, collection: str, sidecar: SidecarRule | None) -> bytes:
    """Put an asset in another's item. `text` is its body, followed by its step cache."""
    encoded, _, cache = text.partition(b"\n")
    body = msgspec.json.decode(encoded) | {"item_id": item, "collection_id": collection}
    if sidecar and body["categories"] == ["data"]:
        body["categories"] = [sidecar.label]
    return msgspec.json.encode(body) + b"\n" + cache


def attach_companions(db: Database, plans: PlanTable) -> None:
    """Settle the companions of every folder with an unpublished change."""
    if not db.value(f"SELECT 1 FROM assets WHERE {_IS_COMPANION}"):
        return
    sources = SourceTable(db)
    for folder in db.column(
        "SELECT id FROM folders WHERE id IN "
        "(SELECT folder FROM assets WHERE seq > (SELECT published FROM meta) "
        "UNION SELECT folder FROM assets WHERE seq IN retired "
        # An asset whose plan or sources have changed keeps its number.
        "UNION SELECT folder FROM assets WHERE item IN (SELECT number FROM dirty_items)) "
        f"AND EXISTS (SELECT 1 FROM assets WHERE folder = folders.id AND {_IS_COMPANION})"
    ):
        _Folder(db, plans, sources).settle(folder)


class _Folder:
    def __init__(self, db: Database, plans: PlanTable, sources: SourceTable) -> None:
        self._db, self._plans, self._sources = db, plans, sources
        self._hosts: dict[tuple[str, _Key], _Host | None] = {}
        """For each config and key, the one item that has it, or None if several do."""
        self._wanted: set[_Key] = set()

    def settle(self, folder: int) -> None:
        select = f"SELECT {STORED} FROM assets a WHERE folder = ? AND {_IS_COMPANION} AND {LIVE}"
        companions = sorted(
            map(StoredAsset._make, self._db.execute(select, (folder,))), key=self._turn
        )
        sought = {each.name: list(self._sought_by(each)) for each in companions}
        self._wanted.update(*sought.values())
        private = []
        for name, plan, sources, item in self._db.execute(
            "SELECT name, plan, sources, item FROM assets a "
            f"WHERE folder = ? AND role = iif(item, {Role.DATA}, {Role.PRIVATE}) AND {LIVE}",
            (folder,),
        ):
            if item:
                collection = self._plans[plan].grouping.collection_id
                self._offer(self._keys_of(name, plan), sources, _Host(item, collection))
            else:
                private.append((name, plan, sources))
        for name, plan, sources in private:  # They get only the keys that no visible data has.
            keys = [key for key in self._keys_of(name, plan) if key[0] != "folder"]
            is_sidecar = any(name.lower().endswith(r.endings) for r in self._plans[plan].sidecars)
            self._offer_hidden(keys[:1] if is_sidecar else keys, sources)
        for _, some in groupby(companions, self._turn):
            found = [(each, self._host(sought[each.name], each.sources)) for each in some]
            for companion, host in found:
                self._place(companion, host)

    def _turn(self, companion: StoredAsset) -> tuple[int, int]:
        """Order the companions so that one which may have sidecars of its own comes first."""
        rule = self._plans[companion.plan].sidecar(companion.role)
        if rule and rule.may_be_data:
            return 0, abs(companion.role)
        return (1, len(companion.name)) if rule else (2, 0)

    def _sought_by(self, companion: StoredAsset) -> Iterator[_Key]:
        """Yield the keys under which a companion looks for its data, the best first."""
        plan = self._plans[companion.plan]
        by_folder = Role.is_by_folder(companion.role)
        if rule := plan.sidecar(companion.role):
            name = companion.name
            stem = name[: -max(len(end) for end in rule.endings if name.lower().endswith(end))]
            yield "name", name.rpartition(".")[0]
            yield "name", stem
            for suffix in rule.of:
                yield "name", stem + suffix
                yield "name", stem + suffix.upper()
            yield "stem", stem
            if "." in (whole := stem.rpartition(".")[0]):  # As in a.grib.5b7b6.idx.
                yield "name", whole
            if by_folder:
                yield ("folder",)
        elif by_folder:
            yield "folder", plan.place
        else:
            yield from (("prefix", plan.place, each) for each in _stems(companion.name))

    def _keys_of(self, name: str, plan: int) -> list[_Key]:
        place = self._plans[plan].place
        return [
            ("name", name),
            ("stem", name.rpartition(".")[0] or name),
            ("folder",),
            ("folder", place),
            *(("prefix", place, each) for each in _stems(name)),
        ]

    def _configs(self, sources: int, sign: int = 1) -> set[str]:
        """Return the configs that show an asset, or with the sign -1, those that hide it."""
        # Which of them wrote the record depends on the order of their runs, so all of them count.
        members = (sign * each for each in self._db.source_sets[sources])
        return {self._sources[each].config for each in members if each > 0}

    def _offer(self, keys: Iterable[_Key], sources: int, host: _Host) -> None:
        if wanted := self._wanted.intersection(keys):
            for key in product(self._configs(sources), wanted):
                if self._hosts.setdefault(key, host) != host:
                    self._hosts[key] = None

    def _offer_hidden(self, keys: Iterable[_Key], sources: int) -> None:
        for key in product(self._configs(sources, -1), self._wanted.intersection(keys)):
            self._hosts.setdefault(key, _HIDDEN)

    def _host(self, keys: Iterable[_Key], sources: int) -> _Host | None:
        configs = self._configs(sources)
        for key in keys:
            if found := {self._hosts[c, key] for c in configs if (c, key) in self._hosts}:
                return found.pop() if len(found) == 1 else None
        return None

    def _place(self, companion: StoredAsset, host: _Host | None) -> None:
        plan = self._plans[companion.plan]
        rule, own = plan.sidecar(companion.role), companion.item
        if host == _HIDDEN:
            if companion.item:
                text = self._db.decompressor.text(companion.dictionary, companion.data)
                self._replace(companion, text, 0, -abs(companion.role))
        elif host:
            self._join(companion, host, rule)
        elif companion.role < 0:
            own = self._leave(companion, rule)
        if rule:
            keys = self._keys_of(companion.name, companion.plan)
            if host or not (rule.may_be_data or self._has_item_by_facets(companion)):
                keys = keys[:1]  # Any file can have a checksum, which has its whole name.
            elif not rule.may_be_data:
                keys = [keys[0], *keys[3:]]  # Companions may join it, but not other sidecars.
            self._offer(keys, companion.sources, host or _Host(own, plan.grouping.collection_id))

    def _has_item_by_facets(self, companion: StoredAsset) -> bool:
        plan = self._plans[companion.plan]
        if not plan.grouping.aggregation_facets:
            return False
        body = msgspec.json.decode(self._db.decompressor.body(companion.dictionary, companion.data))
        return _shared_item(plan, body) is not None

    def _join(self, companion: StoredAsset, host: _Host, rule: SidecarRule | None) -> None:
        old = self._db.decompressor.text(companion.dictionary, companion.data)
        id = self._db.value("SELECT id FROM item_ids WHERE number = ?", host.item)
        new = joined(old, id, host.collection, rule)
        if new != old or companion.role > 0 or not companion.item:
            self._replace(companion, new, host.item, -abs(companion.role))

    def _leave(self, companion: StoredAsset, rule: SidecarRule | None) -> int:
        """Move a companion back to where its workflow put it, and return that item."""
        text = self._db.decompressor.text(companion.dictionary, companion.data)
        encoded, _, cache = text.partition(b"\n")
        body: Body = msgspec.json.decode(encoded)
        plan, uri = self._plans[companion.plan], body["location"]
        collection = body["collection_id"] = plan.grouping.collection_id
        if rule and rule.may_be_data and body["categories"] == [rule.label]:
            body["categories"] = ["data"]
        shared = _shared_item(plan, body)
        id = body["item_id"] = shared or lone_item_id(collection, companion.name, asset_id(uri))
        group = id
        if shared and plan.grouping.aggregation_facets:
            group = group_key(self._plans.aggregator(companion.plan).key(body, plan.grouping))
        item = number_items(self._db, [(id, "" if group == id else group)])[id]
        self._replace(companion, msgspec.json.encode(body) + b"\n" + cache, item, -companion.role)
        return item

    def _replace(self, old: StoredAsset, text: bytes, item: int, role: int) -> None:
        db = self._db
        same = "born, folder, name, source, sources, plan, rules, state, findings, identity, "
        same += "content, entry"
        db.execute(
            f"INSERT INTO assets (seq, role, item, dictionary, data, {same}) "
            f"SELECT ?, ?, ?, ?, ?, {same} FROM assets WHERE seq = ?",
            (db.take_numbers(1), role, item, NO_DICTIONARY, compress(text), old.seq),
        )
        db.execute("INSERT INTO retired (seq) VALUES (?)", (old.seq,))
        mark_dirty(db, [old.item, item], has_new_asset=True)


def _shared_item(plan: PlanSummary, body: Body) -> str | None:
    try:
        return shared_item(plan, body["properties"], body["location"], body["filename"])
    except (LackingFacet, ValueError):  # These were reported when the record was made.
        return None


def _stems(name: str) -> Iterator[str]:
    """Yield `a.nc.md5`, `a.nc`, `a`."""
    while name:
        yield name
        name = name.rpartition(".")[0]

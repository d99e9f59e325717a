"""Moves companions and sidecars into the item of the data that shares their stem or folder.

The data must come from their config. A companion's data must also be in its collection, but a
sidecar follows its data into any. If the data is in several items, they stay where they are.
"""

import re
from collections.abc import Collection, Iterable, Iterator
from itertools import groupby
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
from scanner_core.engine.workflow.folding import Role, SidecarRule, group_key
from scanner_core.engine.workflow.item_naming import LackingFacet, shared_item

_IS_COMPANION = "role NOT IN (0, 1)"  # As the index has it.


class _Host(NamedTuple):
    item: int
    collection: str


_Key = tuple[str, ...]
"""A config, a way to find data (such as `stem`), and what the data must have."""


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
        "UNION SELECT folder FROM assets WHERE seq IN retired) "
        f"AND EXISTS (SELECT 1 FROM assets WHERE folder = folders.id AND {_IS_COMPANION})"
    ):
        _Folder(db, plans, sources).settle(folder)


class _Folder:
    def __init__(self, db: Database, plans: PlanTable, sources: SourceTable) -> None:
        self._db, self._plans, self._sources = db, plans, sources
        self._hosts: dict[_Key, _Host | None] = {}
        """For each key, the one item that has it, or None if several do."""
        self._wanted: set[_Key] = set()

    def settle(self, folder: int) -> None:
        select = f"SELECT {STORED} FROM assets a WHERE folder = ? AND {_IS_COMPANION} AND {LIVE}"
        companions = sorted(
            map(StoredAsset._make, self._db.execute(select, (folder,))), key=self._turn
        )
        sought = {each.name: list(self._sought_by(each)) for each in companions}
        self._wanted.update(*sought.values())
        for name, plan, source, item in self._db.execute(
            "SELECT name, plan, source, item FROM assets a "
            f"WHERE folder = ? AND role = {Role.DATA} AND item != 0 AND {LIVE}",
            (folder,),
        ):
            host = _Host(item, self._plans[plan].grouping.collection_id)
            self._offer(self._keys_of(name, plan, source), host)
        for _, some in groupby(companions, self._turn):
            found = [(each, self._host(sought[each.name])) for each in some]
            for companion, host in found:
                self._place(companion, host)

    def _turn(self, companion: StoredAsset) -> tuple[int, int]:
        """Order the companions so that one which may have sidecars of its own comes first."""
        rule = self._plans[companion.plan].sidecar(companion.role)
        if rule and rule.may_be_data:
            return 0, abs(companion.role)
        return (2, len(companion.name)) if rule else (1, 0)

    def _sought_by(self, companion: StoredAsset) -> Iterator[_Key]:
        """Yield the keys under which a companion looks for its data, the best first."""
        plan, config = self._plans[companion.plan], self._sources[companion.source].config
        by_folder = Role.is_by_folder(companion.role)
        if rule := plan.sidecar(companion.role):
            found = re.search(rule.regex, companion.name)
            stem = companion.name[: found.start()] if found else ""
            yield config, "name", stem
            for suffix in rule.of:
                yield config, "name", stem + suffix
                yield config, "name", stem + suffix.upper()
            yield config, "stem", stem
            if by_folder:
                yield config, "folder"
        elif by_folder:
            yield config, "folder", plan.place
        else:
            yield from ((config, "prefix", plan.place, each) for each in _stems(companion.name))

    def _keys_of(self, name: str, plan: int, source: int) -> list[_Key]:
        config, place = self._sources[source].config, self._plans[plan].place
        return [
            (config, "name", name),
            (config, "stem", name.rpartition(".")[0] or name),
            (config, "folder"),
            (config, "folder", place),
            *((config, "prefix", place, each) for each in _stems(name)),
        ]

    def _offer(self, keys: Iterable[_Key], host: _Host) -> None:
        for key in self._wanted.intersection(keys):
            if self._hosts.setdefault(key, host) != host:
                self._hosts[key] = None

    def _host(self, keys: Collection[_Key]) -> _Host | None:
        return next((self._hosts[key] for key in keys if key in self._hosts), None)

    def _place(self, companion: StoredAsset, host: _Host | None) -> None:
        plan = self._plans[companion.plan]
        rule, own = plan.sidecar(companion.role), companion.item
        if host:
            self._join(companion, host, rule)
        elif companion.role < 0:
            own = self._leave(companion, rule)
        if rule:
            keys = self._keys_of(companion.name, companion.plan, companion.source)
            is_data = rule.may_be_data and not host
            # Any file can have a checksum, which is named after its whole name.
            self._offer(
                keys if is_data else keys[:1], host or _Host(own, plan.grouping.collection_id)
            )

    def _join(self, companion: StoredAsset, host: _Host, rule: SidecarRule | None) -> None:
        old = self._db.decompressor.text(companion.dictionary, companion.data)
        id = self._db.value("SELECT id FROM item_ids WHERE number = ?", host.item)
        new = joined(old, id, host.collection, rule)
        if new != old or companion.role > 0:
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
        try:
            shared = shared_item(plan, body["properties"], uri, companion.name)
        except (LackingFacet, ValueError):  # These were reported when the record was made.
            shared = None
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


def _stems(name: str) -> Iterator[str]:
    """Yield `a.nc.md5`, `a.nc`, `a`."""
    while name:
        yield name
        name = name.rpartition(".")[0]

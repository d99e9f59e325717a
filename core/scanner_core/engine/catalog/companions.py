"""Moves companion files into the item of the data that shares their stem or folder.

The data must be in their collection, and come from their config. If it is in several items, they
stay alone.
"""

from collections.abc import Iterator

import msgspec

from scanner_core.api.ids import asset_id, lone_item_id
from scanner_core.engine.catalog.compression import NO_DICTIONARY, compress
from scanner_core.engine.catalog.database import Database
from scanner_core.engine.catalog.item_ids import mark_dirty, number_items
from scanner_core.engine.catalog.plans import PlanTable
from scanner_core.engine.catalog.rows import LIVE, STORED, StoredAsset
from scanner_core.engine.catalog.sources import SourceTable
from scanner_core.engine.workflow.folding import Role

_WHOLE_FOLDER = "/"  # No stem can be this.
_IS_COMPANION = "role NOT IN (0, 1)"  # As the index has it.


def with_item_id(text: bytes, id: str) -> bytes:
    """Change the item in an asset's body, which is followed by its step cache."""
    body, _, cache = text.partition(b"\n")
    return msgspec.json.encode(msgspec.json.decode(body) | {"item_id": id}) + b"\n" + cache


def attach_companions(db: Database, plans: PlanTable) -> None:
    """Settle the companions of every folder with an unpublished change."""
    if not db.value(f"SELECT 1 FROM assets WHERE {_IS_COMPANION}"):
        return
    sources = SourceTable(db)
    for folder, uri in db.execute(
        "SELECT id, uri FROM folders WHERE id IN "
        "(SELECT folder FROM assets WHERE seq > (SELECT published FROM meta) "
        "UNION SELECT folder FROM assets WHERE seq IN retired) "
        f"AND EXISTS (SELECT 1 FROM assets WHERE folder = folders.id AND {_IS_COMPANION})"
    ).fetchall():
        _settle(db, plans, sources, folder, uri)


def _settle(db: Database, plans: PlanTable, sources: SourceTable, folder: int, uri: str) -> None:
    def keys(plan: int, source: int, *stems: str) -> list[tuple[str, str, str]]:
        place = plans[plan].grouping.collection_id, sources[source].config
        return [(*place, stem) for stem in stems]

    select = f"SELECT {STORED} FROM assets a WHERE folder = ? AND {_IS_COMPANION} AND {LIVE}"
    companions = [
        (each, keys(each.plan, each.source, *_shared_by(each)))
        for each in map(StoredAsset._make, db.execute(select, (folder,)))
    ]
    wanted = {key for _, own in companions for key in own}
    # For each stem, the one item that has it, or None if several do.
    hosts: dict[tuple[str, str, str], int | None] = {}
    for name, plan, source, item in db.execute(
        "SELECT name, plan, source, item FROM assets a "
        f"WHERE folder = ? AND role = {Role.DATA} AND item != 0 AND {LIVE}",
        (folder,),
    ):
        for key in wanted.intersection(keys(plan, source, _WHOLE_FOLDER, *_stems(name))):
            if hosts.setdefault(key, item) != item:
                hosts[key] = None
    for companion, own in companions:
        host = next((hosts[key] for key in own if key in hosts), None)
        if host and host != companion.item:
            id = db.value("SELECT id FROM item_ids WHERE number = ?", host)
            _move(db, companion, id, host, -abs(companion.role))
        elif not host and companion.role < 0:
            collection = plans[companion.plan].grouping.collection_id
            id = lone_item_id(collection, companion.name, asset_id(uri + companion.name))
            _move(db, companion, id, number_items(db, [(id, "")])[id], -companion.role)


def _move(db: Database, old: StoredAsset, id: str, item: int, role: int) -> None:
    same = "born, folder, name, source, sources, plan, rules, state, findings, identity, "
    same += "content, entry"
    data = compress(with_item_id(db.decompressor.text(old.dictionary, old.data), id))
    db.execute(
        f"INSERT INTO assets (seq, role, item, dictionary, data, {same}) "
        f"SELECT ?, ?, ?, ?, ?, {same} FROM assets WHERE seq = ?",
        (db.take_numbers(1), role, item, NO_DICTIONARY, data, old.seq),
    )
    db.execute("INSERT INTO retired (seq) VALUES (?)", (old.seq,))
    mark_dirty(db, [old.item, item], has_new_asset=True)


def _shared_by(companion: StoredAsset) -> list[str]:
    by_folder = abs(companion.role) == Role.COMPANION_BY_FOLDER
    return [_WHOLE_FOLDER] if by_folder else list(_stems(companion.name))


def _stems(name: str) -> Iterator[str]:
    """Yield `a.nc.md5`, `a.nc`, `a`."""
    while name:
        yield name
        name = name.rpartition(".")[0]

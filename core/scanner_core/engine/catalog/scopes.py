"""Which records each output gets, and the queue of those that entered or left its scope.

An output's scope is a set of sources: those of the configs that name its destination, and any that
`--publish-all` granted. It gets the assets that one of them lists and does not hide.
"""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

import msgspec

from scanner_core.api.ids import asset_id
from scanner_core.engine.catalog.database import Database
from scanner_core.engine.catalog.rows import COLLECTION, PUBLISHED, WITH_FOLDER, numbers
from scanner_core.engine.catalog.sources import SourceTable


class Scope(msgspec.Struct):
    configs: set[str] = set()
    granted: set[int] = set()
    sources: set[int] = set()
    """What the destination is kept in step with. A delivery brings it in line with the above."""

    def wanted(self, table: SourceTable) -> set[int]:
        return {
            number
            for number, source in table.all.items()
            if number in self.granted or (source.config in self.configs and not source.has_left)
        }


def read_scopes(db: Database) -> dict[str, Scope]:
    rows = db.execute("SELECT destination, scope FROM destinations")
    return {destination: msgspec.json.decode(scope, type=Scope) for destination, scope in rows}


def write_scope(db: Database, destination: str, scope: Scope) -> None:
    sql = "INSERT OR REPLACE INTO destinations (destination, scope) VALUES (?, ?)"
    db.execute(sql, (destination, msgspec.json.encode(scope)))


def register_outputs(
    db: Database, config: str, destinations: Collection[str], new_sources: Collection[int]
) -> None:
    """Record which destinations a config names. A source with no assets joins their scopes now."""
    scopes = read_scopes(db)
    for destination in scopes.keys() | destinations:
        scope = scopes.get(destination) or Scope()
        scope.configs.discard(config)
        if destination in destinations:
            scope.configs.add(config)
            scope.sources.update(new_sources)
        write_scope(db, destination, scope)


class Audience(NamedTuple):
    """The source sets of a record's own assets, and of all the assets that it depends on."""

    own: frozenset[int]
    group: frozenset[int]


NOBODY = Audience(frozenset(), frozenset())


class Change(NamedTuple):
    """A record whose audience has changed, or that was aggregated again."""

    key: str
    """An asset's URI, or the id of an item or collection."""
    collection: str | None
    born: int
    before: Audience
    after: Audience


def queue_changes(db: Database, namespace: str, changes: Sequence[Change]) -> None:
    """Queue each record for the outputs that see a change which the log does not show them."""
    scopes = read_scopes(db) if changes else {}
    for output, destination, reach in _outputs(db, namespace) if changes else ():
        visible = db.source_sets.meeting(scopes[destination].sources)
        queued = []
        for change in changes:
            was_seen, is_seen = bool(change.before.own & visible), bool(change.after.own & visible)
            is_partial = not (change.before.group | change.after.group) <= visible
            if change.born <= reach and (was_seen != is_seen or (is_seen and is_partial)):
                queued.append((change.key, change.collection))
        queue(db, output, namespace, queued)


def queue(
    db: Database,
    output: int,
    namespace: str,
    records: Iterable[tuple[str, str | None]],
    refusal: str | None = None,
) -> None:
    """Queue records, each given as its `Change.key` and its collection."""
    is_asset = namespace == "assets"
    db.executemany(
        "INSERT OR REPLACE INTO pending (output, id, uri, collection, refusal) "
        "VALUES (?, ?, ?, ?, ?)",
        (
            (output, asset_id(key) if is_asset else key, key if is_asset else None, parent, refusal)
            for key, parent in records
        ),
    )


def count_withdrawn(db: Database, destination: str, scope: Scope, sources: set[int]) -> int:
    """Count the assets that a destination may hold, and would lose with these as its sources."""
    lost = db.source_sets.meeting(scope.sources) - db.source_sets.meeting(sources)
    reach = db.value("SELECT max(reach) FROM outputs WHERE destination = ?", destination) or 0
    where = f"a.sources IN {numbers(lost)} AND a.born <= ? AND {PUBLISHED}"
    return int(db.value(f"SELECT count(*) FROM assets a WHERE {where}", reach))


def change_scope(db: Database, destination: str, scope: Scope, sources: set[int]) -> None:
    """Set a destination's sources, and queue every record that then looks different to it."""
    before, after = db.source_sets.meeting(scope.sources), db.source_sets.meeting(sources)
    scope.sources = sources
    write_scope(db, destination, scope)
    if before == after:
        return
    affected = (
        f"group_audience IN {numbers(db.audiences.meeting(before ^ after))} "
        f"AND audience IN {numbers(db.audiences.meeting(before | after))} AND born <= ?"
    )
    selects = {
        "assets": f"SELECT f.uri || a.name, {COLLECTION} FROM {WITH_FOLDER} "
        f"WHERE a.sources IN {numbers(before ^ after)} AND {PUBLISHED} AND born <= ?",
        "items": f"SELECT id, collection FROM items JOIN item_ids USING (number) WHERE {affected}",
        "collections": f"SELECT id, NULL FROM collections WHERE {affected}",
    }
    for namespace, select in selects.items():
        for output, place, reach in _outputs(db, namespace):
            if place == destination:
                queue(db, output, namespace, db.execute(select, (reach,)))


def folders_outside(db: Database, sources: Collection[int]) -> list[str]:
    """Return the folders with a visible asset that none of these sources lists."""
    listed = db.source_sets.meeting([sign * number for number in sources for sign in (1, -1)])
    others = db.source_sets.where(bool) - listed
    return db.column(
        "SELECT uri FROM folders WHERE id IN (SELECT folder FROM assets a "
        f"WHERE a.sources IN {numbers(others)} AND {PUBLISHED}) ORDER BY uri"
    )


def _outputs(db: Database, namespace: str) -> list[tuple[int, str, int]]:
    sql = "SELECT number, destination, reach FROM outputs WHERE namespace = ? AND reach > 0"
    return db.execute(sql, (namespace,)).fetchall()

"""Migrates a catalog of format 1, in one transaction.

Records keep their places in the change log, so outputs and search indexes carry on. Every asset is
processed again by the next run, from its step cache, which is what fills in the rest.
"""

from collections.abc import Iterator
from typing import Any

import msgspec

from scanner_core.api.findings import Finding
from scanner_core.api.ids import digest
from scanner_core.api.inputs import Entry
from scanner_core.api.rows import batched
from scanner_core.api.uris import is_within, uri_to_path
from scanner_core.engine.catalog.asset_store import COLUMNS
from scanner_core.engine.catalog.compression import NO_DICTIONARY, compress, compress_all
from scanner_core.engine.catalog.database import Database
from scanner_core.engine.catalog.findings import store_lists
from scanner_core.engine.catalog.item_ids import number_items
from scanner_core.engine.catalog.rows import identity_of, pack_entry
from scanner_core.engine.catalog.run_history import ConfigOutline, write_config
from scanner_core.engine.catalog.scopes import Scope, write_scope
from scanner_core.engine.catalog.sources import KnownSource, SourceTable
from scanner_core.engine.workflow.folding import Role
from scanner_core.engine.workflow.step_cache import CachedResult, StepCache, encode_cache

_ROLES = {"stem": Role.COMPANION_BY_STEM, "folder": Role.COMPANION_BY_FOLDER}
_COPIES = (
    "INSERT INTO meta (id, head, published, garbage) SELECT id, head, 0, 0 FROM old_meta",
    "INSERT INTO folders (id, uri) SELECT id, uri FROM old_folders",
    "INSERT INTO mounts (uri) SELECT uri FROM old_mounts",
    "INSERT INTO retired (seq) SELECT seq FROM old_retired",
    "INSERT INTO plans (key, summary) SELECT key, note FROM old_plans",
    "INSERT INTO failures (uri, step, reason, plan) SELECT uri, step, reason, coalesce(plan, 0) "
    "FROM old_failures LEFT JOIN (SELECT f.uri || a.name uri, max(a.plan) plan FROM old_assets a "
    "JOIN old_folders f ON f.id = a.folder WHERE a.state != 0 GROUP BY 1) USING (uri)",
    "INSERT INTO editions (number, token) SELECT number, token FROM old_editions",
    # x'90' is an empty list.
    "INSERT INTO contents (sha1, key, version, facts, findings) "
    "SELECT sha1, key, '', facts, x'90' FROM old_contents",
    "INSERT INTO outputs (destination, namespace, name, position, reach, state) "
    "SELECT destination, namespace, name, position, reach, state FROM old_outputs",
    "INSERT INTO pending (output, id, collection) SELECT o.number, t.id, t.collection "
    "FROM old_tombstones t JOIN outputs o USING (namespace) "
    "WHERE t.seq > o.position AND t.born <= o.reach",
    "INSERT OR REPLACE INTO pending (output, id, uri, collection, refusal) "
    "SELECT o.number, r.id, f.uri || a.name, coalesce(t.collection, i.collection), r.reason "
    "FROM old_refusals r JOIN outputs o USING (destination, namespace) "
    "LEFT JOIN old_tombstones t ON t.seq = r.seq LEFT JOIN old_items i ON i.seq = r.seq "
    "LEFT JOIN old_assets a ON a.seq = r.seq LEFT JOIN old_folders f ON f.id = a.folder "
    "WHERE r.namespace != 'assets' OR coalesce(a.seq, t.seq) NOT NULL",
    "INSERT INTO dirty_collections (id) "
    "SELECT DISTINCT grp FROM old_dirty WHERE namespace = 'collections'",
)


def migrate_format1(db: Database) -> None:
    named = "SELECT name FROM sqlite_master WHERE type = ? AND name NOT LIKE 'sqlite_%'"
    for index in db.column(named, "index"):
        db.execute(f"DROP INDEX {index}")
    tables = db.column(named, "table")
    for table in tables:
        db.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
    db.create_tables()
    for statement in _COPIES:
        db.execute(statement)
    sources = SourceTable(db)
    _copy_configs(db, sources)
    _copy_assets(db, sources)
    db.execute("UPDATE meta SET published = (SELECT published FROM old_meta)")  # It counts them.
    _copy_items(db)
    _copy_collections(db)
    # Format 1 sent an output the whole catalog. Its next delivery withdraws what is out of scope.
    for destination in db.column("SELECT DISTINCT destination FROM outputs"):
        write_scope(db, destination, Scope(_configs_naming(db, destination), set(), {*sources.all}))
    for table in tables:
        db.execute(f"DROP TABLE old_{table}")


def _copy_configs(db: Database, sources: SourceTable) -> None:
    details: dict[str, tuple[str, dict[str, Any]]] = {}
    for name, packed in db.execute("SELECT name, note FROM old_configs").fetchall():
        note = msgspec.json.decode(packed)
        new_name = db.relative(uri_to_path(name)) if note["file"] else name
        details[digest(name)] = new_name, note
        write_config(db, new_name, msgspec.convert(note, ConfigOutline))
    unswept = dict(db.execute("SELECT source, since FROM old_unswept"))
    for position, packed in enumerate(db.column("SELECT note FROM old_sources ORDER BY rowid")):
        old = msgspec.json.decode(packed)
        name, note = details.get(old["config"], (old["config"], {}))
        outlines = [each for each in note.get("sources", ()) if each["location"] == old["location"]]
        outline: Any = outlines[0] if outlines else {"input": "", "paths": []}
        places = outline["paths"] if len(outline["paths"]) == len(old["roots"]) else old["roots"]
        has_sent = any(run.get("sent") for run in note.get("runs", {}).values())
        source = KnownSource(
            db.relative(uri_to_path(old["file"])) if old["file"] else name,
            has_file=bool(old["file"]),
            is_trial=not (old["file"] or has_sent),
            input=outline["input"],
            key=old["key"],
            id=old["id"],
            location=old["location"],
            roots=dict(zip(old["roots"], places, strict=True)),
            position=position,
            unswept_since=unswept.get(old["key"]),
        )
        sources.save(source)


def _configs_naming(db: Database, destination: str) -> set[str]:
    return {
        name
        for name, details in db.execute("SELECT name, details FROM configs")
        for run in msgspec.json.decode(details)["runs"].values()
        if destination in run.get("sent", ())
    }


def _copy_assets(db: Database, sources: SourceTable) -> None:
    known = list(sources.all.values())
    unknown = KnownSource(
        "", False, True, "", 0, None, "an earlier source", {"": ""}, has_left=True
    )
    sources.save(unknown)
    owners: dict[tuple[int, str], list[int]] = {}

    def listed_by(listing: int, folder: str, name: str) -> list[int]:
        if (key := (listing, folder)) not in owners:
            owners.clear()
            owners[key] = [
                each.number
                for each in known
                if (
                    each.key == listing
                    if listing
                    else any(is_within(folder, r) for r in each.roots)
                )
            ]
        single_files = () if owners[key] else (s.number for s in known if folder + name in s.roots)
        return owners[key] or list(single_files) or [unknown.number]

    select = (
        "SELECT item, grp, remarks, body, saved, f.uri, seq, born, folder, name, listing, plan, "
        "state, companion, a.id, entry FROM old_assets a JOIN old_folders f ON f.id = folder "
        "ORDER BY seq"
    )
    for rows in batched(db.execute(select)):
        items = number_items(db, dict.fromkeys((r[0], "" if r[1] == r[0] else r[1]) for r in rows))
        findings = [_findings(row[2]) for row in rows]
        lists = store_lists(db, findings)
        caches = [_step_cache(row[4], row[5]) for row in rows]
        texts = [
            r[3] + b"\n" + (encode_cache(c) if c else b"")
            for r, c in zip(rows, caches, strict=True)
        ]
        key, dictionary, packed = compress_all(texts)
        db.store_dictionaries({key: dictionary})
        values: list[Any] = []
        for row, found, cache, data in zip(rows, findings, caches, packed, strict=True):
            item, _, remarks, _, _, uri, seq, born, folder, name, listing, plan, *rest = row
            state, companion, id, packed_entry = rest
            entry = msgspec.msgpack.decode(packed_entry, type=Entry)
            numbers = listed_by(listing, uri, name)
            role = _ROLES.get(companion) or (Role.STRAY if "lacks " in remarks else Role.DATA)
            values += (
                seq, born, folder, name, sources.best(numbers),
                db.source_sets.number(each if item else -each for each in numbers),
                plan, 0, state, -role if companion and not item.endswith(id) else role,
                items[item], lists[found], 0 if item else identity_of(entry),
                cache.sha1 if cache else "", pack_entry(entry), key, data,
            )  # fmt: skip
        db.insert("assets", COLUMNS, values)
    if not sources.has_assets(unknown):
        sources.delete(unknown)


def _step_cache(saved: bytes, folder: str) -> StepCache | None:
    if not saved:
        return None
    fingerprint, results, sha1, copy = msgspec.msgpack.decode(saved)
    cached = {
        key: CachedResult(facets, "", {u.removeprefix(folder): f for u, f in related.items()})
        for key, (facets, related) in results.items()
    }
    return StepCache(fingerprint, cached, sha1, copy)


def _findings(remarks: str) -> bytes:
    findings = []
    for remark in remarks.splitlines():
        kind, _, subject = remark.partition(" ")
        check = {"lacks": "lacking", "needs": "unread"}.get(kind, kind)
        findings.append(Finding(check, remark, subject))
    return msgspec.json.encode(findings) if findings else b""


def _copy_items(db: Database) -> None:
    select = "SELECT body, id, grp, seq, born, collection, plan FROM old_items ORDER BY seq"
    for rows in batched(db.execute(select)):
        numbers = number_items(db, [(r[1], "" if r[2] == r[1] else r[2]) for r in rows])
        key, dictionary, packed = compress_all([row[0] for row in rows])
        db.store_dictionaries({key: dictionary})
        db.executemany(
            "INSERT INTO items (seq, born, collection, plan, number, audience, group_audience, "
            "dictionary, data) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
            [
                (*row[3:], numbers[row[1]], *_audiences(db, row[1], row[2]), key, data)
                for row, data in zip(rows, packed, strict=True)
            ],
        )
    db.execute(
        "DELETE FROM dirty_items WHERE number NOT IN (SELECT number FROM item_ids WHERE is_unsure)"
    )
    db.execute(
        "INSERT OR REPLACE INTO dirty_items (number, has_new_asset) SELECT number, 1 FROM item_ids "
        "WHERE coalesce(grp, id) IN (SELECT grp FROM old_dirty WHERE namespace = 'items') "
        "OR id IN (SELECT member FROM old_dirty)"
    )


def _audiences(db: Database, id: str, group: str) -> Iterator[int]:
    rows = db.execute(
        "SELECT DISTINCT id = ?1, sources FROM item_ids JOIN assets ON item = number "
        "WHERE id = ?1 OR grp = ?2",
        (id, group),
    ).fetchall()
    everyone = {sources for _, sources in rows}
    yield db.audiences.number({sources for is_own, sources in rows if is_own} or everyone)
    yield db.audiences.number(everyone)


def _copy_collections(db: Database) -> None:
    for seq, born, id, body in db.execute(
        "SELECT seq, born, id, body FROM old_collections"
    ).fetchall():
        audiences = db.column("SELECT DISTINCT group_audience FROM items WHERE collection = ?", id)
        audience = db.audiences.number(
            each for number in audiences for each in db.audiences[number]
        )
        db.execute(
            "INSERT INTO collections (seq, born, id, audience, group_audience, dictionary, data, "
            "asset_count, size) SELECT ?, ?, ?, ?, ?, ?, ?, "
            "total(json_extract(item, '$.asset_count')), sum(json_extract(item, '$.size')) "
            "FROM (SELECT CAST(body AS TEXT) item FROM old_items WHERE collection = ?3)",
            (seq, born, id, audience, audience, NO_DICTIONARY, compress(body)),
        )

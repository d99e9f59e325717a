"""When each asset was last verified, and what `verify` found."""

from array import array
from collections.abc import Iterable, Sequence

import msgspec

from scanner_core.api.findings import Finding
from scanner_core.api.uris import split_uri
from scanner_core.engine.catalog.asset_store import AssetStore
from scanner_core.engine.catalog.compression import NO_DICTIONARY, compress
from scanner_core.engine.catalog.database import Database
from scanner_core.engine.catalog.findings import store_lists, stored_list
from scanner_core.engine.catalog.rows import PUBLISHED, Selection, State, StoredAsset, numbers
from scanner_core.engine.workflow.fixity import CHECKSUM, MISSING, findings_of
from scanner_core.engine.workflow.step_cache import StepCache, encode_cache


def due_assets(
    db: Database, source_sets: set[int], root: str | None, verified_before: float
) -> Sequence[int]:
    """Return the `seq` of each asset that is due, the longest unverified first."""
    where, parameters = ("1", []) if root is None else Selection([root]).sql()
    rows = db.execute(
        "SELECT seq FROM assets a LEFT JOIN verified v USING (born) "
        f"WHERE {where} AND +a.sources IN {numbers(source_sets)} AND {PUBLISHED} "
        "AND coalesce(v.time, 0) < ? ORDER BY coalesce(v.time, 0), seq",
        (*parameters, verified_before),
    )
    return array("q", (seq for (seq,) in rows))


def note_verified(db: Database, borns: Iterable[int], time: float) -> None:
    sql = "INSERT OR REPLACE INTO verified (born, time) VALUES (?, ?)"
    db.executemany(sql, ((born, time) for born in borns))


def store_fixity(store: AssetStore, uri: str, asset: StoredAsset, cache: StepCache) -> None:
    """Store a changed verdict, unless a run has changed the asset since it was read."""
    assert cache.fixity
    old = msgspec.json.decode(stored_list(store.db, asset.findings) or b"[]", type=list[Finding])
    findings = [
        *(each for each in old if each.check not in (CHECKSUM, MISSING)),
        *findings_of(cache.fixity),
    ]
    encoded = msgspec.json.encode(findings) if findings else b""
    store_step_cache(store, uri, asset, cache, store_lists(store.db, [encoded])[encoded])


def store_step_cache(
    store: AssetStore, uri: str, asset: StoredAsset, cache: StepCache, findings: int
) -> None:
    """Replace an asset's step cache and findings, and have the next run make its record again."""
    data = compress(store.body(asset) + b"\n" + encode_cache(cache))
    store.db.execute(
        "UPDATE assets SET dictionary = ?, data = ?, findings = ?, state = iif(state, state, ?) "
        "WHERE seq = ? AND data = ?",
        (NO_DICTIONARY, data, findings, State.VOLATILE, asset.seq, asset.data),
    )
    store.distrust_digests([split_uri(uri)[0]])

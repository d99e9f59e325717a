"""The failures and findings that a user has accepted, so that they set no exit status."""

from collections.abc import Iterable

import msgspec

from scanner_core.api.uris import is_within
from scanner_core.engine.catalog.asset_store import LIST_STEP, AssetStore
from scanner_core.engine.catalog.auditing import accepted_failures, audit
from scanner_core.engine.catalog.database import Database
from scanner_core.engine.catalog.findings import findings_with_plans
from scanner_core.engine.catalog.rows import (
    Selection,
    State,
    StoredAsset,
    identity_of,
    numbers,
    unpack_entry,
)
from scanner_core.engine.catalog.verifying import store_step_cache
from scanner_core.engine.workflow.fixity import CHECKSUM
from scanner_core.engine.workflow.step_cache import decode_cache

_DELETE = "DELETE FROM accepted WHERE (subject, kind, message, is_failure) = (?, ?, ?, ?)"

Key = tuple[str, str, str]
"""A location or item id, a step or check, and the message."""


class Acceptance(msgspec.Struct):
    """What `accept` did."""

    failures: int = 0
    findings: int = 0
    refused: list[str] = []
    """Why some failures cannot be accepted."""


def accept_below(store: AssetStore, root: str, item_id: str, checks: Iterable[str]) -> Acceptance:
    """Accept what is at or below a URI, in the items with assets there, or in one item."""
    db, done, checks = store.db, Acceptance(), list(checks)
    items = {item_id, *_items_below(db, root)}
    for each in list(audit(db, checks)):
        if is_within(each.location, root) if each.location else each.item_id in items:
            done.findings += 1
            _insert(db, each.key, is_failure=False)
            if each.check == CHECKSUM and each.location:
                _mark_hash(store, each.location, each.message, is_accepted=True)
    stale = 0
    for uri, step, why in db.execute("SELECT uri, step, reason FROM failures").fetchall():
        if checks or not is_within(uri, root):
            continue
        if step == LIST_STEP:
            done.refused.append(
                f"{uri} cannot be listed ({why}). That cannot be accepted, since it looks like a "
                "lost mount. `scanner forget` drops what is gone for good."
            )
        elif (asset := store.get(uri)) and asset.state == State.STALE and uri != root:
            stale += 1
        elif asset:
            done.failures += 1
            _insert(db, (uri, step, why), is_failure=True, identity=_identity(asset))
    if stale:
        done.refused.append(
            f"{stale:,} failures are of files that were read well before, as after a lost mount. "
            "Such a failure is accepted only by the file's full name."
        )
    return done


def withdraw_below(store: AssetStore, root: str, item_id: str) -> int:
    """Undo `accept_below`, and return the number of failures and findings."""
    items, count = {item_id, *_items_below(store.db, root)}, 0
    for key in store.db.execute("SELECT subject, kind, message FROM accepted").fetchall():
        subject, kind, message = key
        if subject in items or is_within(subject, root):
            count += 1
            store.db.execute("DELETE FROM accepted WHERE (subject, kind, message) = (?, ?, ?)", key)
            if kind == CHECKSUM:
                _mark_hash(store, subject, message, is_accepted=False)
    return count


def count_accepted(db: Database, check: str, source_sets: set[int]) -> int:
    """Count the assets of some sources whose findings of a check are all accepted."""
    select = "SELECT subject, message FROM accepted WHERE kind = ? AND NOT is_failure"
    if not (accepted := set(db.execute(select, (check,)))):
        return 0
    found = findings_with_plans(db, [check], condition=f"+a.sources IN {numbers(source_sets)}")
    keys = {(uri, each.message) for uri, _, each in found}
    return len({uri for uri, _ in keys} - {uri for uri, _ in keys - accepted})


def expire_acceptances(store: AssetStore, with_findings: bool) -> None:
    """Forget those whose cause has gone, so that it is noticed if it comes back."""
    db = store.db
    for uri, step, why, identity in accepted_failures(db):
        asset = store.get(uri)
        sql = "SELECT 1 FROM failures WHERE (uri, step, reason) = (?, ?, ?)"
        if not (asset and _identity(asset) == identity and db.value(sql, uri, step, why)):
            db.execute(_DELETE, (uri, step, why, True))
    select = "SELECT subject, kind, message FROM accepted WHERE NOT is_failure"
    if with_findings and (accepted := set(db.execute(select))):
        standing = {each.key for each in audit(db, {kind for _, kind, _ in accepted})}
        db.executemany(_DELETE, ((*key, False) for key in accepted - standing))


def _insert(db: Database, key: Key, is_failure: bool, identity: int = 0) -> None:
    db.execute(
        "INSERT OR REPLACE INTO accepted (subject, kind, message, is_failure, identity) "
        "VALUES (?, ?, ?, ?, ?)",
        (*key, is_failure, identity),
    )


def _identity(asset: StoredAsset) -> int:
    return identity_of(unpack_entry(asset.name, asset.entry))


def _items_below(db: Database, root: str) -> list[str]:
    where, parameters = Selection([root]).sql()
    select = f"SELECT id FROM item_ids WHERE number IN (SELECT item FROM assets a WHERE {where})"
    return db.column(select, *parameters)


def _mark_hash(store: AssetStore, uri: str, message: str, is_accepted: bool) -> None:
    """Note it in the step cache, where the worker that makes the next record sees it."""
    if (asset := store.get(uri)) and (packed := store.step_cache(asset)):
        cache = decode_cache(packed)
        if fixity := cache.fixity:
            others = [each for each in fixity.accepted if each != message]
            fixity.accepted = others + [message] * is_accepted
            store_step_cache(store, uri, asset, cache, asset.findings)

"""The cached lists of archives' members, and the failures to make them."""

import zlib
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

import msgspec

from scanner_core.engine.catalog.database import Database
from scanner_core.engine.catalog.rows import below
from scanner_core.engine.workflow.members import INSIDE
from scanner_core.engine.workflow.step_cache import Fingerprint

EXPAND_STEP = "expand"
_AT_OR_BELOW = "(uri = ? OR uri >= ? AND uri < ?)"


class CachedListing(NamedTuple):
    source: int
    fingerprint: Fingerprint
    formats: str
    """A digest of the formats and limits that it was made with."""
    was_moved: bool
    contents: bytes


def load_listing(db: Database, uri: str, source: int) -> CachedListing | None:
    """Return a source's listing of an archive, or else that of another source."""
    row = db.execute(
        "SELECT source, fingerprint, formats, was_moved, contents FROM archives WHERE uri = ? "
        "ORDER BY source != ? LIMIT 1",
        (uri, source),
    ).fetchone()
    if row is None:
        return None
    owner, packed, formats, was_moved, contents = row
    known = tuple(msgspec.msgpack.decode(packed))
    return CachedListing(owner, known, formats, bool(was_moved), zlib.decompress(contents))


def save_listings(db: Database, listings: Mapping[str, CachedListing]) -> None:
    db.executemany(
        "INSERT OR REPLACE INTO archives (uri, source, fingerprint, formats, was_moved, contents) "
        "VALUES (?, ?, ?, ?, 0, ?)",
        (
            (
                uri,
                each.source,
                msgspec.msgpack.encode(each.fingerprint),
                each.formats,
                zlib.compress(each.contents),
            )
            for uri, each in listings.items()
        ),
    )


def listed_archives(db: Database, source: int) -> list[str]:
    return db.column("SELECT uri FROM archives WHERE source = ?", source)


def delete_listings(db: Database, uris: Iterable[str], source: int) -> None:
    sql = "DELETE FROM archives WHERE uri = ? AND source = ?"
    db.executemany(sql, ((uri, source) for uri in uris))


def forget_listings(db: Database, root: str) -> None:
    db.execute(f"DELETE FROM archives WHERE {_AT_OR_BELOW}", (root, *below(root)))


def move_listings(db: Database, old: str, new: str, source: int | None) -> None:
    db.execute(
        "UPDATE OR REPLACE archives SET uri = ? || substr(uri, ?), was_moved = 1 "
        f"WHERE {_AT_OR_BELOW} AND source = coalesce(?, source)",
        (new, len(old) + 1, old, *below(old), source),
    )


def replace_failures(
    db: Database, is_outdated: Callable[[str], bool], failures: Mapping[str, str]
) -> None:
    old = db.column("SELECT uri FROM failures WHERE step = ?", EXPAND_STEP)
    db.executemany(
        "DELETE FROM failures WHERE uri = ? AND step = ?",
        ((uri, EXPAND_STEP) for uri in old if is_outdated(uri)),
    )
    db.executemany(
        "INSERT INTO failures (uri, step, reason) VALUES (?, ?, ?)",
        ((uri, EXPAND_STEP, why) for uri, why in failures.items()),
    )


def member_folders(db: Database) -> list[str]:
    """Return the folders that may be inside archives."""
    return db.column("SELECT uri FROM folders WHERE instr(uri, ?)", INSIDE)

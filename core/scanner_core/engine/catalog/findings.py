"""Findings in the catalog. Assets with the same findings share one stored list."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

import msgspec

from scanner_core.api.findings import Finding
from scanner_core.engine.catalog.database import Database
from scanner_core.engine.catalog.rows import PUBLISHED, WITH_FOLDER, numbers

_ONLY_WHEN_ALONE = ("lacking", "no_box", "no_time", "unread", "unrecognised", "unsorted")
"""These do not hold for a companion that has joined its data."""

_decode = msgspec.json.Decoder(list[Finding]).decode


def store_lists(db: Database, lists: Iterable[bytes]) -> dict[bytes, int]:
    """Return the number of each encoded list. That of no findings is 0."""
    found = {b"": 0}
    for encoded in set(lists) - {b""}:
        digest = hashlib.sha256(encoded).digest()[:16]
        sql = "INSERT OR IGNORE INTO finding_lists (digest, findings) VALUES (?, ?)"
        db.execute(sql, (digest, encoded))
        found[encoded] = db.value("SELECT number FROM finding_lists WHERE digest = ?", digest)
    return found


def stored_list(db: Database, number: int) -> bytes:
    return db.value("SELECT findings FROM finding_lists WHERE number = ?", number) or b""


def count_findings(db: Database, source_sets: Collection[int]) -> Counter[tuple[str, str]]:
    """Count the assets with each check and subject."""
    counts: Counter[tuple[str, str]] = Counter()
    for encoded, role, count in db.execute(
        "SELECT l.findings, role, count FROM (SELECT findings, role, count(*) count "
        "FROM assets INDEXED BY assets_with_findings "
        f"WHERE findings != 0 AND +sources IN {numbers(source_sets)} "
        "GROUP BY findings, sources, role) a JOIN finding_lists l ON l.number = a.findings"
    ):
        for key in {(each.check, each.subject) for each in _holding(encoded, role)}:
            counts[key] += count
    return counts


def list_findings(db: Database, checks: Collection[str] = ()) -> Iterator[tuple[str, Finding]]:
    """Yield each asset's URI with each finding of these checks, or of all, by location."""
    wanted = [
        number
        for number, encoded in db.execute("SELECT number, findings FROM finding_lists")
        if not checks or any(each.check in checks for each in _decode(encoded))
    ]
    for uri, role, encoded in db.execute(
        f"SELECT f.uri || a.name, a.role, l.findings FROM {WITH_FOLDER} "
        "JOIN finding_lists l ON l.number = a.findings "
        f"WHERE a.findings != 0 AND a.findings IN {numbers(wanted)} AND {PUBLISHED} ORDER BY 1"
    ):
        findings = _holding(encoded, role)
        yield from ((uri, each) for each in findings if not checks or each.check in checks)


def _holding(encoded: bytes, role: int) -> list[Finding]:
    return [each for each in _decode(encoded) if role >= 0 or each.check not in _ONLY_WHEN_ALONE]

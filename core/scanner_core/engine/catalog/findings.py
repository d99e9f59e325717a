"""Findings in the catalog. Assets with the same findings share one stored list."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator

import msgspec

from scanner_core.api.findings import Finding
from scanner_core.api.uris import split_uri
from scanner_core.engine.catalog.database import EACH, Database, each
from scanner_core.engine.catalog.rows import PUBLISHED, WITH_FOLDER, numbers

_ONLY_WHEN_ALONE = ("lacking", "no_box", "no_time", "unread", "unrecognised", "unsorted")
"""These do not hold for a companion that has joined its data."""

_decode = msgspec.json.Decoder(list[Finding]).decode


def store_lists(db: Database, lists: Iterable[bytes]) -> dict[bytes, int]:
    """Return the number of each encoded list. That of no findings is 0."""
    found = {b"": 0}
    for encoded in set(lists) - {b""}:
        digest = hashlib.sha256(encoded).digest()[:16]
        sql = "INSERT OR IGNORE INTO finding_lists (digest, checks, findings) VALUES (?, ?, ?)"
        db.execute(sql, (digest, each(finding.check for finding in _decode(encoded)), encoded))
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
        f"WHERE findings != 0 AND +sources IN {numbers(source_sets)} AND (role >= 0 OR item) "
        "GROUP BY findings, sources, role) a JOIN finding_lists l ON l.number = a.findings"
    ):
        for key in {(f.check, f.subject) for f in _holding(encoded, role)}:
            counts[key] += count
    return counts


def list_findings(db: Database, checks: Collection[str] = ()) -> Iterator[tuple[str, Finding]]:
    """Yield each asset's URI with each finding of these checks, or of all, by location."""
    found = findings_with_plans(db, checks or count_by_check(db))
    return ((uri, finding) for uri, _, finding in found)


def count_item_findings(db: Database, source_sets: Collection[int]) -> dict[str, int]:
    """Count the findings of each check on the items of some sources."""
    return dict(
        db.execute(
            "SELECT kind, count(*) FROM item_findings CROSS JOIN items ON number = item "
            f"WHERE audience IN {numbers(db.audiences.meeting(source_sets))} GROUP BY kind"
        )
    )


def count_by_check(db: Database) -> Counter[str]:
    """Count the findings on all assets."""
    counts: Counter[str] = Counter()
    for checks, is_joined, count in db.execute("SELECT checks, is_joined, count FROM asset_counts"):
        for check in msgspec.json.decode(checks):
            counts[check] += count * _holds(check, is_joined)
    return +counts


def findings_of(db: Database, uri: str) -> list[Finding]:
    row = db.execute(
        f"SELECT l.findings, a.role FROM {WITH_FOLDER} JOIN finding_lists l "
        f"ON l.number = a.findings WHERE f.uri = ? AND a.name = ? AND {PUBLISHED}",
        split_uri(uri),
    ).fetchone()
    return _holding(*row) if row else []


def findings_with_plans(
    db: Database, checks: Collection[str], condition: str = "1", is_sorted: bool = True
) -> Iterator[tuple[str, int, Finding]]:
    """Yield a URI, its asset's plan and a finding. `condition` selects among `assets a`."""
    wanted = [
        listed
        for listed in db.column("SELECT DISTINCT checks FROM asset_counts WHERE count")
        if any(check in checks for check in msgspec.json.decode(listed))
    ]
    for uri, plan, role, encoded in db.execute(
        "SELECT f.uri || a.name, a.plan, a.role, l.findings FROM finding_lists l "
        "CROSS JOIN assets a INDEXED BY assets_with_findings ON a.findings = l.number "
        f"CROSS JOIN folders f ON f.id = a.folder WHERE a.findings != 0 AND l.checks IN {EACH} "
        f"AND {PUBLISHED} AND {condition} {'ORDER BY 1' * is_sorted}",
        (each(wanted),),
    ):
        yield from ((uri, plan, f) for f in _holding(encoded, role) if f.check in checks)


def _holding(encoded: bytes, role: int) -> list[Finding]:
    return [finding for finding in _decode(encoded) if _holds(finding.check, role < 0)]


def _holds(check: str, is_joined: bool) -> bool:
    return not (is_joined and check in _ONLY_WHEN_ALONE)

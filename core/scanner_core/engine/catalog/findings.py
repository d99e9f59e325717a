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
        f"WHERE findings != 0 AND +sources IN {numbers(source_sets)} AND (role >= 0 OR item) "
        "GROUP BY findings, sources, role) a JOIN finding_lists l ON l.number = a.findings"
    ):
        for key in {(each.check, each.subject) for each in _holding(encoded, role)}:
            counts[key] += count
    return counts


def list_findings(db: Database, checks: Collection[str] = ()) -> Iterator[tuple[str, Finding]]:
    """Yield each asset's URI with each finding of these checks, or of all, by location."""
    return ((uri, finding) for uri, _, finding in findings_with_plans(db, checks))


def count_item_findings(db: Database, source_sets: Collection[int]) -> dict[str, int]:
    """Count the findings of each check on the items of some sources."""
    return dict(
        db.execute(
            "SELECT kind, count(*) FROM item_findings CROSS JOIN items ON number = item "
            f"WHERE audience IN {numbers(db.audiences.meeting(source_sets))} GROUP BY kind"
        )
    )


def findings_with_plans(
    db: Database, checks: Collection[str], but: Collection[str] = (), condition: str = "1"
) -> Iterator[tuple[str, int, Finding]]:
    """Yield a URI, its asset's plan and a finding. `condition` selects among `assets a`."""

    def is_wanted(finding: Finding) -> bool:
        return (not checks or finding.check in checks) and finding.check not in but

    wanted = [
        number
        for number, encoded in db.execute("SELECT number, findings FROM finding_lists")
        if any(map(is_wanted, _decode(encoded)))
    ]
    for uri, plan, role, encoded in db.execute(
        f"SELECT f.uri || a.name, a.plan, a.role, l.findings FROM {WITH_FOLDER} "
        "JOIN finding_lists l ON l.number = a.findings "
        f"WHERE a.findings != 0 AND a.findings IN {numbers(wanted)} AND {PUBLISHED} "
        f"AND {condition} ORDER BY 1"
    ):
        yield from ((uri, plan, each) for each in _holding(encoded, role) if is_wanted(each))


def _holding(encoded: bytes, role: int) -> list[Finding]:
    return [each for each in _decode(encoded) if role >= 0 or each.check not in _ONLY_WHEN_ALONE]

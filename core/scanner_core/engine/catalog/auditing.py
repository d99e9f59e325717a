"""Lists all findings: those of assets, those of items, and duplicates."""

import os
from collections import Counter
from collections.abc import Collection, Iterator
from itertools import groupby
from operator import itemgetter

import msgspec

from scanner_core.api.outputs import Record
from scanner_core.api.times import time_range
from scanner_core.api.uris import uri_to_path
from scanner_core.engine.catalog.database import EACH, Database, each
from scanner_core.engine.catalog.findings import count_by_check, findings_of, findings_with_plans
from scanner_core.engine.catalog.plans import PlanTable
from scanner_core.engine.catalog.rows import WITH_FOLDER, unpack_entry
from scanner_core.engine.catalog.sources import SourceTable

DUPLICATE = "duplicate"
REMARKS = ("lacking", "unrecognised", "unsorted")
"""These checks say how files were catalogued, and not that anything is wrong with them."""


class FindingRecord(msgspec.Struct, omit_defaults=True, gc=False):
    """One finding, as `scanner audit` lists it. It has either `location` or `item_id`."""

    check: str
    message: str
    location: str | None = None
    item_id: str | None = None
    collection_id: str | None = None
    accepted: bool = False

    @property
    def key(self) -> tuple[str, str, str]:
        return self.location or self.item_id or "", self.check, self.message


class Timeline(msgspec.Struct):
    """An item's time: from `start` to `end`, which are None if it has none, without `gaps`."""

    start: str | None
    end: str | None
    gaps: list[tuple[str, str]]
    findings: list[FindingRecord]


def timeline(db: Database, item: Record) -> Timeline:
    body = item.body
    start, end = time_range(body.get("properties", {})) or (None, None)
    gaps = [(first, last) for first, last in body.get("gaps", ())]
    return Timeline(
        start, end, gaps, list(_item_findings(db, "id = ? ORDER BY kind, message", item.id))
    )


def accepted_failures(db: Database) -> set[tuple[str, str, str, int]]:
    """Return the URI, step and reason of each, and the identity that its file had."""
    return set(db.execute("SELECT subject, kind, message, identity FROM accepted WHERE is_failure"))


def audit(
    db: Database, checks: Collection[str] = (), is_sorted: bool = True
) -> Iterator[FindingRecord]:
    """Yield the findings of some checks, or of all but the remarks."""
    plans, accepted = PlanTable(db), _accepted(db)
    if of_items := [check for check in _count_on_items(db) if not checks or check in checks]:
        order = "ORDER BY id, kind, message" * is_sorted
        yield from _item_findings(db, f"kind IN {EACH} {order}", each(of_items))

    def record(uri: str, plan: int, check: str, message: str) -> FindingRecord:
        collection = plans[plan].grouping.collection_id
        is_accepted = (uri, check, message) in accepted
        return FindingRecord(check, message, uri, None, collection, is_accepted)

    of_assets = checks or _count_on_assets(db)
    for uri, plan, found in findings_with_plans(db, of_assets, is_sorted=is_sorted):
        yield record(uri, plan, found.check, found.message)
    if not checks or DUPLICATE in checks:
        for (uri, first), (plan, names) in sorted(_duplicates(db).items()):
            message = f"it has the same {' and '.join(sorted(names))} as {first}"
            yield record(uri, plan, DUPLICATE, message)


def count_audit(db: Database) -> Counter[tuple[str, bool]]:
    """Count the findings that `audit` yields, by check and by whether they are accepted."""
    counts = Counter((found.check, found.accepted) for found in audit(db, [DUPLICATE], False))
    totals, accepted = _count_on_items(db) + _count_on_assets(db), Counter[str]()
    # An acceptance may outlast its finding, until the end of a run.
    for subject, check, message in _accepted(db):
        accepted[check] += db.value(
            "SELECT 1 FROM item_findings JOIN item_ids ON number = item "
            "WHERE (id, kind, message) = (?, ?, ?)",
            *(subject, check, message),
        ) or sum((f.check, f.message) == (check, message) for f in findings_of(db, subject))
    for check in totals.keys() - {DUPLICATE}:
        counts[check, False], counts[check, True] = totals[check] - accepted[check], accepted[check]
    return +counts


def _accepted(db: Database) -> set[tuple[str, str, str]]:
    return set(db.execute("SELECT subject, kind, message FROM accepted WHERE NOT is_failure"))


def _count_on_items(db: Database) -> Counter[str]:
    return +Counter(dict(db.execute("SELECT kind, count FROM item_finding_counts")))


def _count_on_assets(db: Database) -> Counter[str]:
    return Counter({name: n for name, n in count_by_check(db).items() if name not in REMARKS})


def _item_findings(db: Database, condition: str, parameter: str) -> Iterator[FindingRecord]:
    rows = db.execute(
        "SELECT kind, message, NULL, id, collection, EXISTS (SELECT 1 FROM accepted c WHERE "
        "(subject, c.kind, c.message, is_failure) = (id, i.kind, i.message, 0)) "
        "FROM item_findings i JOIN item_ids ON item_ids.number = item "
        f"JOIN items ON items.number = item WHERE {condition}",
        (parameter,),
    )
    return (FindingRecord(*row[:5], bool(row[5])) for row in rows)  # type: ignore[call-arg]


def _duplicates(db: Database) -> dict[tuple[str, str], tuple[int, set[str]]]:
    """By a copy and the first location of its kind, return its plan and what the two share."""
    rows = db.execute(
        f"SELECT i.key, i.name, f.uri || a.name, a.plan, a.entry FROM {WITH_FOLDER} "
        "JOIN identifiers i ON i.seq = a.seq "
        "WHERE i.key IN repeated_keys ORDER BY 1, 3"
    )
    sources, found = SourceTable(db), dict[tuple[str, str], tuple[int, set[str]]]()
    for _, alike in groupby(rows, itemgetter(0)):
        first, files = None, set()
        for _, name, uri, plan, packed in alike:
            if (file := _file_behind(sources, uri, packed)) in files:
                continue
            files.add(file)
            if first:
                found.setdefault((uri, first), (plan, set()))[1].add(name)
            first = first or uri
    return found


def _file_behind(sources: SourceTable, uri: str, entry: bytes) -> object:
    """Return what the links to one file share. Records do not show hard links, but `stat` does."""
    places = (source.place_of(uri) for source in sources.all.values())
    place = next(filter(None, places), uri)
    try:
        found = os.stat(uri_to_path(place)) if "://" not in place else None
    except OSError:
        return uri
    is_current = found and unpack_entry("", entry).size in (None, found.st_size)
    return (found.st_dev, found.st_ino) if found and is_current else uri

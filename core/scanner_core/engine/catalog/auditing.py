"""Lists all findings: those of assets, those of items, and duplicates."""

import os
from collections.abc import Collection, Iterator
from itertools import groupby
from operator import itemgetter

import msgspec

from scanner_core.api.outputs import Record
from scanner_core.api.times import time_range
from scanner_core.api.uris import uri_to_path
from scanner_core.engine.catalog.database import Database
from scanner_core.engine.catalog.findings import findings_with_plans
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
    return Timeline(start, end, gaps, list(item_findings(db, item.id)))


def accepted_failures(db: Database) -> set[tuple[str, str, str, int]]:
    """Return the URI, step and reason of each, and the identity that its file had."""
    return set(db.execute("SELECT subject, kind, message, identity FROM accepted WHERE is_failure"))


def audit(db: Database, checks: Collection[str] = ()) -> Iterator[FindingRecord]:
    """Yield the findings of some checks, or of all but the remarks."""
    accepted = set(db.execute("SELECT subject, kind, message FROM accepted WHERE NOT is_failure"))
    for found in _findings(db, checks):
        found.accepted = bool(accepted) and found.key in accepted
        yield found


def item_findings(db: Database, item_id: str | None = None) -> Iterator[FindingRecord]:
    """Yield the findings of one item, or of all."""
    rows = db.execute(
        "SELECT kind, message, NULL, id, collection, EXISTS (SELECT 1 FROM accepted c WHERE "
        "(subject, c.kind, c.message, is_failure) = (id, i.kind, i.message, 0)) "
        "FROM item_findings i JOIN item_ids ON item_ids.number = item "
        f"JOIN items ON items.number = item WHERE {'id = ?' if item_id else '? IS NULL'} "
        "ORDER BY id, kind, message",
        (item_id or None,),
    )
    return (FindingRecord(*row[:5], bool(row[5])) for row in rows)  # type: ignore[call-arg]


def _findings(db: Database, checks: Collection[str]) -> Iterator[FindingRecord]:
    plans = PlanTable(db)
    yield from (each for each in item_findings(db) if not checks or each.check in checks)
    for uri, plan, each in findings_with_plans(db, checks, but=() if checks else REMARKS):
        yield FindingRecord(each.check, each.message, uri, None, plans[plan].grouping.collection_id)
    if not checks or DUPLICATE in checks:
        for (uri, first), (plan, names) in sorted(_duplicates(db).items()):
            message = f"it has the same {' and '.join(sorted(names))} as {first}"
            yield FindingRecord(DUPLICATE, message, uri, None, plans[plan].grouping.collection_id)


def _duplicates(db: Database) -> dict[tuple[str, str], tuple[int, set[str]]]:
    """By a copy and the first location of its kind, return its plan and what the two share."""
    rows = db.execute(
        f"SELECT i.key, i.name, f.uri || a.name, a.plan, a.entry FROM {WITH_FOLDER} "
        "JOIN identifiers i ON i.seq = a.seq "
        "WHERE i.key IN (SELECT key FROM identifiers GROUP BY key HAVING count(*) > 1) "
        "ORDER BY 1, 3"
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

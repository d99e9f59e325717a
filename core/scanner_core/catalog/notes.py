"""What the catalog remembers of each config that has run on it."""

from collections import Counter
from typing import Any

import msgspec

from scanner_core.catalog.database import Database
from scanner_core.catalog.rows import PUBLISHED, Scope


class SourceNote(msgspec.Struct):
    name: str
    input: str
    location: str
    roots: list[str]
    listing: int
    workflow: str | None
    paths: list[str]
    """Its roots on this machine, if it has any here."""
    retained: str | None
    """The folder of its retained copies."""


class WorkflowNote(msgspec.Struct):
    name: str
    file: str | None
    steps: list[str]
    sources: list[str]
    """Those that name it, or whose tree meets its datasets."""


class ConfigNote(msgspec.Struct):
    file: str | None
    sources: list[SourceNote]
    workflows: list[WorkflowNote]
    runs: dict[str, dict[str, Any]] = {}
    """The last summary of the whole config, under "", and of each workflow's later rerun."""


def read_notes(db: Database) -> dict[str, ConfigNote]:
    rows = db.execute("SELECT name, note FROM configs ORDER BY rowid")
    return {name: msgspec.json.decode(note, type=ConfigNote) for name, note in rows}


def write_note(db: Database, name: str, note: ConfigNote) -> None:
    db.execute("INSERT OR REPLACE INTO configs VALUES (?, ?)", (name, msgspec.json.encode(note)))


def usage(db: Database, scope: Scope) -> tuple[Counter[str], Counter[str]]:
    """Count the assets in scope, and the failed ones, by workflow. "" counts all."""
    where, parameters = scope.sql()
    assets: Counter[str] = Counter()
    failed: Counter[str] = Counter()
    for workflows, count, failures in db.execute(
        "SELECT (SELECT json_extract(CAST(note AS TEXT), '$.workflows') FROM plans "
        "WHERE key = plan), count(*), sum(state > 1) "
        f"FROM assets a WHERE {where} AND {PUBLISHED} GROUP BY plan",
        parameters,
    ):
        names = ("", *msgspec.json.decode(workflows))
        assets.update(dict.fromkeys(names, count))
        failed.update(dict.fromkeys(names, failures))
    return assets, failed

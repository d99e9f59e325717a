"""What the catalog remembers of each config that has run on it."""

from collections import Counter
from typing import Any

import msgspec

from scanner_core.engine.catalog.database import Database
from scanner_core.engine.catalog.plans import PlanTable
from scanner_core.engine.catalog.rows import PUBLISHED, Selection, State


class SourceOutline(msgspec.Struct):
    name: str
    input: str
    location: str
    workflow: str | None
    paths: list[str]
    """Its roots on this machine, if it has any here."""
    retained: str | None
    """The folder of its retained copies."""


class WorkflowOutline(msgspec.Struct):
    name: str
    file: str | None
    steps: list[str]
    sources: list[str]
    """Those that name it, or whose tree meets its datasets."""


class ConfigOutline(msgspec.Struct):
    file: str | None
    sources: list[SourceOutline]
    workflows: list[WorkflowOutline]
    runs: dict[str, dict[str, Any]] = {}
    """The last summary of the whole config, under "", and of each workflow's later rerun."""
    public_urls: dict[str, str] = {}


def read_configs(db: Database) -> dict[str, ConfigOutline]:
    rows = db.execute("SELECT name, details FROM configs ORDER BY rowid")
    return {name: msgspec.json.decode(details, type=ConfigOutline) for name, details in rows}


def write_config(db: Database, name: str, outline: ConfigOutline) -> None:
    sql = "INSERT OR REPLACE INTO configs (name, details) VALUES (?, ?)"
    db.execute(sql, (name, msgspec.json.encode(outline)))


def rename_config(db: Database, old: str, new: str) -> None:
    db.execute("UPDATE OR REPLACE configs SET name = ? WHERE name = ?", (new, old))


def count_by_workflow(db: Database, selection: Selection) -> tuple[Counter[str], Counter[str]]:
    """Count the selected assets, and the failed ones, by workflow. "" counts all."""
    (where, parameters), plans = selection.sql(), PlanTable(db)
    assets: Counter[str] = Counter()
    failed: Counter[str] = Counter()
    for plan, count, failures in db.execute(
        f"SELECT plan, count(*), sum(state >= {State.FAILED}) FROM assets a "
        f"WHERE {where} AND {PUBLISHED} GROUP BY plan",
        parameters,
    ):
        names = ("", *plans[plan].workflows)
        assets.update(dict.fromkeys(names, count))
        failed.update(dict.fromkeys(names, failures))
    return assets, failed

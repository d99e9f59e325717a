"""Sources, workflows and outputs: what a catalog holds of each, and what can be rerun."""

import os
from collections import Counter, defaultdict
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from scanner_core.api.uris import path_to_uri, uri_to_path
from scanner_core.engine.catalog.changes import OutputLag, lags
from scanner_core.engine.catalog.database import FORMAT, Database
from scanner_core.engine.catalog.reading import Catalog
from scanner_core.engine.catalog.run_history import (
    ConfigOutline,
    RunRecord,
    SourceOutline,
    WorkflowOutline,
    begin_run,
    count_by_workflow,
    end_run,
    read_configs,
    recent_runs,
    write_config,
)
from scanner_core.engine.catalog.sources import SourceTable
from scanner_core.engine.config.run_config import Config
from scanner_core.engine.runner.registration import config_name, is_running
from scanner_core.engine.runner.summary import Summary
from scanner_core.engine.workflow.description import Description
from scanner_core.engine.workflow.source import Source

_RECENT_RUNS = 5
_RUN_COUNTS = (
    "seconds", "added", "changed", "removed", "failed", "accepted", "corrupt", "held_back",
)  # fmt: skip


class SourceStatus(msgspec.Struct):
    name: str
    input: str
    location: str
    workflow: str | None
    assets: int
    last_run: str | None


class WorkflowStatus(msgspec.Struct):
    name: str
    file: str | None
    steps: list[str]
    sources: list[str]
    assets: int
    failed: int
    rerun: list[str]
    """The modes that it can offer now."""
    unavailable: dict[str, str]
    """The other modes, and why."""
    last_run: dict[str, Any] | None


class Status(msgspec.Struct):
    """What `scanner status` shows."""

    catalog: str
    format: int = FORMAT
    assets: int = 0
    items: int = 0
    collections: int = 0
    failures: int = 0
    sources: list[SourceStatus] = []
    workflows: list[WorkflowStatus] = []
    outputs: list[OutputLag] = []
    runs: list[RunRecord] = []
    """Each config's last five, its last full run and each workflow's last rerun, latest first."""
    summaries: list[dict[str, Any]] = []
    """Of each config's last finished run. A rerun does not replace it."""


def status(target: Config | str | os.PathLike[str]) -> Status:
    """Report on a config as it is now, or on a catalog and the configs that have run on it."""
    path = target.catalog if isinstance(target, Config) else Path(target)
    report = Status(path_to_uri(str(path)))
    if isinstance(target, Config) and not path.exists():
        _add(report, outline(target), "", None)
        return report
    with Catalog(path) as catalog, catalog.snapshot():
        counts = map(catalog.count, ("assets", "items", "collections"))
        report.assets, report.items, report.collections = counts
        report.failures = catalog.count_failures("", among=())
        report.outputs = lags(catalog.db)
        known = read_configs(catalog.db)
        if isinstance(target, Config):
            name = config_name(catalog.db, target)
            known = {name: _with_runs(target, known.get(name))}
        for name, each in known.items():
            _add(report, each, name, catalog.db)
        # A config whose first run never ended has sources, but no outline.
        others = () if isinstance(target, Config) else SourceTable(catalog.db).all.values()
        for name in dict.fromkeys((*known, *(source.config for source in others))):
            is_alive = partial(_is_alive, catalog.db, name)
            report.runs += recent_runs(catalog.db, name, _RECENT_RUNS, is_alive)
        report.runs.sort(key=lambda each: each.started, reverse=True)
    return report


def outline(config: Config) -> ConfigOutline:
    sources = [
        SourceOutline(
            source.name,
            source.input_name,
            source.location,
            source.planner.workflow.name if source.planner.workflow else None,
            [path_to_uri(p) for root in source.roots if (p := source.storage.local_path(root))],
            _text(source.retention.folder) if source.retention else None,
        )
        for source in config.sources
    ]
    workflows: dict[str, WorkflowOutline] = {}
    for each in config.workflows():
        found = workflows.setdefault(
            each.name, WorkflowOutline(each.name, _text(each.file), [], [])
        )
        found.steps += ["detect"] * each.detect
        found.steps += [step.method.name for step in each.steps] + [t.name for t in each.indexers]
        found.sources += [s.name for s in config.sources if _uses(s, each)]
    return ConfigOutline(
        _text(config.file), sources, list(workflows.values()), {}, config.public_urls
    )


def record_start(db: Database, config: Config, workflow: str, started: str) -> int:
    """Return the run's number. Until `record_run` gets it, the run counts as interrupted."""
    is_live = not workflow and any(source.input.is_live for source in config.sources)
    with db.writing():
        process = os.getpid() if is_live else None
        return begin_run(db, config_name(db, config), workflow, started, process)


def record_run(db: Database, config: Config, workflow: str, number: int, summary: Summary) -> None:
    counts = {name: getattr(summary, name) for name in _RUN_COUNTS}
    counts["problems"] = len(summary.problems)
    with db.writing():
        end_run(db, number, "complete" if summary.ok else "incomplete", counts)
        name = config_name(db, config)
        now = _with_runs(config, read_configs(db).get(name))
        now.runs = (now.runs if workflow else {}) | {workflow: summary.as_dict()}
        write_config(db, name, now)


def _is_alive(db: Database, config: str, process: int | None) -> bool:
    try:
        if process is None:
            return is_running(db, config)
        os.kill(process, 0)
    except OSError as error:
        return process is not None and isinstance(error, PermissionError)
    return True


def _text(path: Path | None) -> str | None:
    return path_to_uri(str(path)) if path else None


def _with_runs(config: Config, known: ConfigOutline | None) -> ConfigOutline:
    now = outline(config)
    now.runs = (known or now).runs
    return now


def _uses(source: Source, description: Description) -> bool:
    return source.planner.workflow is description or any(map(description.meets, source.roots))


def _add(report: Status, config: ConfigOutline, name: str, db: Database | None) -> None:
    usage = dict.fromkeys((s.name for s in config.sources), (Counter[str](), Counter[str]()))
    has_run: set[str] = set()
    if db:
        table, numbers = SourceTable(db), defaultdict[str, list[int]](list)
        for known in table.of(name):
            numbers[known.id or known.location].append(known.number)
        has_run = set(numbers)
        usage = {key: count_by_workflow(db, table.assets_of(numbers[key])) for key in usage}
    started = config.runs.get("", {}).get("started")
    report.summaries += [config.runs[""]] if started else []
    report.sources += [
        SourceStatus(
            s.name,
            s.input,
            s.location,
            s.workflow,
            usage[s.name][0].get("", 0),
            started if s.name in has_run else None,
        )
        for s in config.sources
    ]
    for each in config.workflows:
        users = [
            s for s in config.sources if s.name in each.sources or each.name in usage[s.name][0]
        ]
        assets, failed = (sum(usage[s.name][n].get(each.name, 0) for s in users) for n in (0, 1))
        unavailable = {}
        if not users:
            unavailable = dict.fromkeys(("raw", "index"), "no source uses this workflow")
        elif not any(usage[source.name][0] for source in users):
            unavailable = dict.fromkeys(("raw", "index"), "its sources have listed no assets yet")
        elif not any(map(_has_raw_data, users)):
            unavailable = {"raw": "its sources' folders are gone, and no copies are retained"}
        report.workflows.append(
            WorkflowStatus(
                each.name,
                each.file,
                each.steps,
                [source.name for source in users],
                assets,
                failed,
                [mode for mode in ("raw", "index") if mode not in unavailable],
                unavailable,
                (config.runs.get(each.name) or config.runs.get("")) if users else None,
            )
        )


def _has_raw_data(source: SourceOutline) -> bool:
    paths = [Path(uri_to_path(path)) for path in source.paths]
    if not paths or any(path.is_file() or any(path.glob("*")) for path in paths):
        return True
    return bool(source.retained) and any(Path(uri_to_path(source.retained or "")).glob("??/*"))

"""What the Workflows view shows: the state of each workflow, and all that is wrong."""

import re
from collections.abc import Iterable
from pathlib import Path

import msgspec

from scanner_core import (
    Body,
    Catalog,
    FailureRecord,
    ScannerError,
    Status,
    is_within,
    load_config,
    reason,
    status,
)
from scanner_web.replies import page_of
from scanner_web.reruns import OTHER_CATALOG, has_other_catalog

NO_CONFIG = "this server has no config: start it as `scanner serve CONFIG`"


def report(path: Path, config_file: Path | None, rerun: Body, is_trusted: bool) -> Body:
    """Return `scanner status` with failures and states. `rerun` is the server's latest one."""
    config, mistake = None, None
    if config_file:
        try:
            config = load_config(config_file)
        except ScannerError as error:  # Its message may quote a line that holds a secret.
            detail = f": {reason(error)}" if is_trusted else ", which `scanner check` shows"
            mistake = f"the config has a mistake{detail}"
        if config and has_other_catalog(config, path):
            config, mistake = None, OTHER_CATALOG
    known = status(config or path) if config or path.exists() else Status(str(path))
    found: Body = msgspec.to_builtins(known) | {"mistake": mistake, "rerun": rerun}
    names = [each.name for each in known.workflows]
    failures: dict[str, list[FailureRecord]] = {name: [] for name in ("", *names)}
    if known.failures:
        with Catalog(path) as catalog, catalog.snapshot():
            failures = failures_by_workflow(catalog, names)
    found["other_failures"] = page_of(failures[""]) | {"total": len(failures[""])}
    found["problems"] = [each for summary in known.summaries for each in summary["problems"]]
    for source in found["sources"]:
        source["problems"] = [each for each in found["problems"] if _mentions(each, source)]
        source["failures"] = sum(is_within(each.uri, source["location"]) for each in failures[""])
    for workflow in found["workflows"]:
        own, run = failures[workflow["name"]], workflow["last_run"]
        workflow["failures"] = page_of(own) | {"total": len(own)}
        workflow["was_rerun"] = bool(run) and run not in known.summaries
        sources = [each for each in found["sources"] if each["name"] in workflow["sources"]]
        workflow["problems"] = [each for source in sources for each in source["problems"]]
        workflow["problems"] += run["problems"] if workflow["was_rerun"] else []
        workflow["tone"], workflow["state"] = _state(workflow, sources, found)
        if not config:
            modes = dict.fromkeys(("raw", "index"), mistake or NO_CONFIG)
            workflow |= {"rerun": [], "unavailable": modes}
    return found


def failures_by_workflow(catalog: Catalog, names: Iterable[str]) -> dict[str, list[FailureRecord]]:
    """Under "" are all the others: of listings, of outputs, and of workflows that have gone."""
    found = {name: list(catalog.failures_in(name)) for name in names if name}
    listed = {each for failures in found.values() for each in failures}
    return found | {"": [each for each in catalog.failures() if each not in listed]}


def _mentions(problem: str, source: Body) -> bool:
    """Return whether a message names a source, or a place in it."""
    names = "|".join(re.escape(source[key].rstrip("/")) for key in ("name", "location"))
    return bool(re.search(rf"(?:^| )(?:{names})[/:]", problem))


def _state(workflow: Body, sources: list[Body], report: Body) -> tuple[str, str]:
    """Return a tone and a label. The tone is `good` only if nothing is known to be wrong."""
    name, rerun = workflow["name"], report["rerun"]
    latest: Body = next((run for run in report["runs"] if run["workflow"] in ("", name)), {})
    is_rerun = rerun.get("workflow") == name
    states = [
        (is_rerun and rerun["running"], "busy", "Running"),
        (not sources, "", "Not in use"),
        (latest.get("outcome") == "running", "busy", "Running"),
        (latest.get("outcome") == "interrupted", "bad", "Interrupted"),
        (workflow["failed"], "bad", f"{workflow['failed']:,} failed"),
        (workflow["problems"], "bad", "Run incomplete"),
        (workflow["failures"]["total"], "bad", "Has failures"),
        (any(source["failures"] for source in sources), "bad", "Failures in its sources"),
        (report["mistake"], "", "Unknown"),
        (not (workflow["assets"] and workflow["last_run"]), "", "Never run on an asset"),
        (not all(source["last_run"] for source in sources), "", "A source was never run"),
        (
            is_rerun and "error" in rerun and latest.get("started", "") <= rerun["started"],
            "bad",
            "Rerun failed",
        ),
    ]
    return next(((tone, label) for holds, tone, label in states if holds), ("good", "No failures"))

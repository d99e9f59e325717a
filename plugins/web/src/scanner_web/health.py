"""What the Workflows view shows: the state of each workflow, and all that is wrong."""

from collections.abc import Sequence
from pathlib import Path

import msgspec

from scanner_core import (
    Body,
    Catalog,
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
    failures = {name: page_of(()) | {"total": 0} for name in ("", *names)}
    failing: set[str] = set()
    if known.failures:
        with Catalog(path) as catalog, catalog.snapshot():
            failures = {name: failures_page(catalog, name, names) for name in failures}
            failing = {
                source.name
                for source in known.sources
                if any(is_within(f.uri, source.location) for f in catalog.failures_in("", names))
            }
    found["other_failures"] = failures[""]
    found["problems"] = [each for summary in known.summaries for each in summary["problems"]]
    for source in found["sources"]:
        by_name = (summary.get("source_problems", {}) for summary in known.summaries)
        source["problems"] = [each for named in by_name for each in named.get(source["name"], ())]
        source["has_failures"] = source["name"] in failing
    for workflow in found["workflows"]:
        workflow["failures"], run = failures[workflow["name"]], workflow["last_run"]
        workflow["was_rerun"] = bool(run) and run not in known.summaries
        sources = [each for each in found["sources"] if each["name"] in workflow["sources"]]
        problems = [each for source in sources for each in source["problems"]]
        problems += run["problems"] if workflow["was_rerun"] else []
        workflow["problems"] = list(dict.fromkeys(problems))
        workflow["tone"], workflow["state"] = _state(workflow, sources, found)
        if not config:
            modes = dict.fromkeys(("raw", "index"), mistake or NO_CONFIG)
            workflow |= {"rerun": [], "unavailable": modes}
    return found


def failures_page(catalog: Catalog, workflow: str, among: Sequence[str], skip: int = 0) -> Body:
    """Return a page of a workflow's failures. Those of "" are all that are not `among` some."""
    total = catalog.count_failures(workflow, among)
    return page_of(catalog.failures_in(workflow, among) if total else (), skip) | {"total": total}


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
        (any(source["has_failures"] for source in sources), "bad", "Failures in its sources"),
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

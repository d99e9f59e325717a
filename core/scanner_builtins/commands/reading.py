"""The commands that show a catalog: export, status and failures."""

from collections.abc import Iterator, Sequence
from pathlib import Path

import attrs
import click

from scanner_builtins.search import (
    catalogs_of,
    catalogs_option,
    configs_argument,
    note_duplicates,
    open_catalogs,
)
from scanner_core import Catalog, Status, load_plugin, status
from scanner_core.cli import (
    catalog_of,
    catalog_option,
    installed_plugins,
    json_option,
    load_with,
    many,
    optional_config,
    print_json,
    print_records,
    print_table,
    printable,
    say,
    to_namespace,
)

_COUNTS = ("seconds", "added", "changed", "removed", "failed")


@click.command("export")
@configs_argument
@click.option(
    "--namespace", default="items", show_default=True, help="assets, items or collections."
)
@catalogs_option
def export_command(configs: Sequence[Path], namespace: str, catalog: Sequence[Path]) -> None:
    """Print all records of a namespace, sorted by id."""
    with open_catalogs(catalogs_of(configs, catalog)) as catalogs:
        print_records(catalogs.records(named := to_namespace(namespace)))
        note_duplicates(catalogs.skipped, named)


@click.command("failures")
@optional_config
@catalog_option
@json_option
def failures_command(config: Path | None, catalog: Path, as_json: bool) -> None:
    """List what failed, in which step, and why."""
    with Catalog(catalog_of(config, catalog)) as opened:
        failures, accepted = list(opened.failures()), opened.accepted_failures()
    if as_json:
        marks = ({"accepted": True} if each in accepted else {} for each in failures)
        print_json([attrs.asdict(f) | mark for f, mark in zip(failures, marks, strict=True)])
    elif failures:
        rows = ((f.uri, f.step + " (accepted)" * (f in accepted), f.reason) for f in failures)
        print_table(("Asset", "Step", "Reason"), rows)
    else:
        say("Nothing has failed.")


@click.command("status")
@optional_config
@catalog_option
@json_option
def status_command(config: Path | None, catalog: Path, as_json: bool) -> None:
    """Show sources, workflows, counts, recent runs, and how far each output lags."""
    report = status(load_with(config, catalog) if config else catalog_of(None, catalog))
    if as_json:
        print_json(report)
        return
    nouns = ("asset", "item", "collection", "failure")
    counts = ", ".join(many(getattr(report, f"{noun}s"), noun) for noun in nouns)
    click.echo(f"{printable(report.catalog)}: {counts}")
    for warning in _warnings(report):
        click.echo(printable(warning))
    tables: dict[tuple[str, ...], list[tuple[object, ...]]] = {
        ("Source", "Input", "Workflow", "Assets", "Last run"): [
            (s.name, s.input, s.workflow, s.assets, s.last_run or "never") for s in report.sources
        ],
        ("Workflow", "Sources", "Assets", "Failed", "Rerun from"): [
            (w.name, _few(w.sources), w.assets, w.failed, w.rerun or "none")
            for w in report.workflows
            if w.sources or not _is_preset(w.name, w.file)
        ],
        ("Output", "Destination", "Namespace", "Lag", "Refused"): [
            (o.name, o.destination, o.namespace, o.lag, o.refused) for o in report.outputs
        ],
        ("Run", "Config", "Outcome", *map(str.capitalize, _COUNTS)): [
            (r.started, r.config, r.outcome, *map(r.counts.get, _COUNTS)) for r in report.runs
        ],
    }
    for columns, rows in tables.items():
        if rows:
            click.echo()
            print_table(columns, rows)


def _warnings(report: Status) -> Iterator[str]:
    for run in {each.config: each for each in reversed(report.runs)}.values():
        last = f"The last run of {run.config}, at {run.started},"
        if run.outcome == "interrupted":
            yield f"{last} was interrupted. The next one continues from there."
        elif run.outcome == "incomplete":
            causes = {"failed": "failure", "corrupt": "wrong checksum", "problems": "other error"}
            found = [many(run.counts[key], noun) for key, noun in causes.items() if run.counts[key]]
            yield f"{last} was incomplete: {', '.join(found)}."
    for source in report.sources:
        if not source.last_run:
            yield f"The source {source.name} has never run{' to its end' * bool(source.assets)}."


def _is_preset(name: str, file: str | None) -> bool:
    return name in installed_plugins("workflow") and file == str(load_plugin("workflow", name))


def _few(names: list[str]) -> str:
    return many(len(names), "source") if len(names) > 3 else ", ".join(names) or "none"

"""The commands that show a catalog: export, status and failures."""

from collections.abc import Sequence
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
from scanner_core import Catalog, load_plugin, status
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
        failures = list(opened.failures())
    if as_json:
        print_json(failures)
    elif failures:
        print_table(("Asset", "Step", "Reason"), map(attrs.astuple, failures))
    else:
        say("Nothing has failed.")


@click.command("status")
@optional_config
@catalog_option
@json_option
def status_command(config: Path | None, catalog: Path, as_json: bool) -> None:
    """Show sources, workflows, counts, and how far each output lags."""
    report = status(load_with(config, catalog) if config else catalog_of(None, catalog))
    if as_json:
        print_json(report)
        return
    nouns = ("asset", "item", "collection", "failure")
    counts = ", ".join(many(getattr(report, f"{noun}s"), noun) for noun in nouns)
    click.echo(f"{printable(report.catalog)}: {counts}")
    tables: dict[tuple[str, ...], list[tuple[object, ...]]] = {
        ("Source", "Input", "Workflow", "Assets", "Last run"): [
            (s.name, s.input, s.workflow, s.assets, s.last_run) for s in report.sources
        ],
        ("Workflow", "Sources", "Assets", "Failed", "Rerun from"): [
            (w.name, _few(w.sources), w.assets, w.failed, w.rerun or "none")
            for w in report.workflows
            if w.sources or not _is_preset(w.name, w.file)
        ],
        ("Output", "Destination", "Namespace", "Lag", "Refused"): [
            (o.name, o.destination, o.namespace, o.lag, o.refused) for o in report.outputs
        ],
    }
    for columns, rows in tables.items():
        if rows:
            click.echo()
            print_table(columns, rows)


def _is_preset(name: str, file: str | None) -> bool:
    return name in installed_plugins("workflow") and file == str(load_plugin("workflow", name))


def _few(names: list[str]) -> str:
    return many(len(names), "source") if len(names) > 3 else ", ".join(names) or "none"

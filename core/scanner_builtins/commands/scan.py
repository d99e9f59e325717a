"""The `scan` command."""

import os
from pathlib import Path
from typing import Any

import click

from scanner_builtins.commands.overview import report_collections
from scanner_builtins.commands.running import run_and_report, run_options
from scanner_core import ConfigError, load_config
from scanner_core.cli import catalog_option, claimant, qualified_names, say

_OPTIONS = {
    "item_descriptions": "--descriptions",
    "namespace": "--namespace",
    "workflow": "--workflow",
}


@click.command("scan", short_help="Catalogue folders, files or buckets with no config.")
@click.argument("paths", metavar="PATH...", nargs=-1, required=True)
@click.option("--workflow", metavar="NAME", help="A preset, or the name of a description.")
@click.option("--descriptions", metavar="DIR", type=click.Path(), help="A folder of descriptions.")
@click.option("--listing", is_flag=True, help="Each PATH is a file with one URI a line.")
@click.option("--expand", is_flag=True, help="Also catalogue the members of archives and e-mails.")
@click.option("--namespace", multiple=True, help="Print only assets, items or collections.")
@click.option("--quiet", "-q", is_flag=True, help="Print no records.")
@click.option(
    "--concurrency", type=click.IntRange(1), help="The most calls in flight where storage is slow."
)
@catalog_option
@run_options
def scan_command(
    paths: tuple[str, ...],
    workflow: str | None,
    descriptions: str | None,
    listing: bool,
    expand: bool,
    namespace: tuple[str, ...],
    quiet: bool,
    concurrency: int | None,
    catalog: Path,
    **options: Any,
) -> int:
    """Catalogue folders, files or buckets with no config, and print the records.

    Without --workflow or --descriptions, the installed plugins read the formats and naming
    schemes that they know, and other dated files form series.
    """
    workflow = workflow or (None if descriptions else "default")
    keys = {"workflow": workflow, "expand": qualified_names("archive_format") if expand else []}
    config = {
        "catalog": catalog,
        "item_descriptions": descriptions,
        "inputs": [_input(path, listing, catalog, workflow) | keys for path in paths],
        "outputs": [] if quiet else [{"name": "standard_out", "namespace": namespace}],
    }
    try:
        loaded = load_config(config)
    except ConfigError as error:
        raise ConfigError(*map(_as_typed, error.args)) from error
    for source in loaded.sources:
        source.concurrency = concurrency or source.concurrency
    if len(paths) == 1 and not listing and paths[0].lower().endswith((".yml", ".yaml")):
        say(f"note: {paths[0]} is catalogued as a file. If it is a config, use `scanner run`.")
    status = run_and_report(loaded, **options)
    report_collections(loaded.catalog, with_volume=not listing)
    return status


def _as_typed(message: str) -> str:
    """Name the option in a message about the config key that it was put in."""
    key, colon, rest = message.partition(": ")
    return f"{_OPTIONS.get(key, key)}{colon}{rest}"


def _input(path: str, listing: bool, catalog: Path, workflow: str | None) -> dict[str, Any]:
    if "://" not in path and not (os.path.lexists(path) or catalog.exists()):
        raise ConfigError(f"there is no file or folder {path}")
    if listing:
        return {"name": "text_file", "path": path}
    if workflow == "code" and os.path.isfile(f"{path}/HEAD") and os.path.isdir(f"{path}/objects"):
        return {"name": "git", "path": path}  # A bare repository has no files of its own to list.
    if "://" not in path:
        return {"name": "file_system", "path": path}
    name, options = claimant(path)
    return {"name": name, **options}

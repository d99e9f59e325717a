"""The `plugins` commands."""

import inspect
import re
import shlex
from pathlib import Path
from typing import Any

import click

from scanner_builtins.commands.option_tables import OPTION_COLUMNS, option_row, option_table
from scanner_builtins.templates import TEMPLATES, package
from scanner_core import ConfigError, load_plugin, nearest
from scanner_core.cli import (
    KINDS,
    SPECS,
    entry_points,
    hint_for,
    installed_plugins,
    json_option,
    preset_summary,
    print_json,
    print_table,
    qualified_names,
    say,
)

kind_option = click.option(
    "--kind", type=click.Choice(KINDS), help="Show only plugins of this kind."
)


@click.group("plugins")
def plugins_command() -> None:
    """Inspect the installed plugins, or start a new one."""


@plugins_command.command("list")
@kind_option
@json_option
def list_plugins(kind: str | None, as_json: bool) -> None:
    """List the installed plugins. A broken one is shown with its error."""
    kinds = [kind] if kind else KINDS
    rows = [_facts(each, name) for each in kinds for name in qualified_names(each)]
    if as_json:
        print_json(rows)
        return
    print_table(
        ("Kind", "Name", "Distribution", "Version", "Summary"),
        [[*list(row.values())[:4], row["error"] or row["summary"]] for row in rows],
    )


def _complete_name(ctx: click.Context, _: click.Parameter, start: str) -> list[str]:
    names = {name for kind in KINDS for name in qualified_names(kind)}
    return sorted(name for name in names if name.startswith(start))


@plugins_command.command("show")
@click.argument("name", shell_complete=_complete_name)
@kind_option
@json_option
def show_plugin(name: str, kind: str | None, as_json: bool) -> None:
    """Show what a plugin does and its options, or a preset's text."""
    kinds = [kind] if kind else KINDS
    found = [
        (each, full)
        for each in kinds
        for full in qualified_names(each)
        if any(point is entry_points(each, full)[0] for point in entry_points(each, name))
    ]
    if not found:
        if hint := hint_for(name):
            raise ConfigError(f"'{name}' is not installed. Run: {hint.command()}")
        known = {other for each in kinds for other in installed_plugins(each)}
        raise ConfigError(f"there is no {kind or 'plugin'} '{name}'. {nearest(name, known)}")
    plugins: list[dict[str, Any]] = [
        _facts(each, full) | {"help": _help(each, full), "options": _options(each, full)}
        for each, full in found
    ]
    if as_json:
        print_json(plugins)
        return
    for plugin in plugins:
        click.echo("{name} ({kind}, {distribution} {version})\n\n{help}\n".format_map(plugin))
        if plugin["kind"] == "workflow":
            file = Path(load_plugin("workflow", plugin["name"]))
            click.echo(f"From {file}:\n\n{file.read_text(encoding='utf-8')}")
        if options := plugin["options"]:
            print_table(OPTION_COLUMNS, map(option_row, options))
            click.echo()


@plugins_command.command("new")
@click.argument("name")
@click.option("--kind", type=click.Choice(TEMPLATES), required=True, help="The kind of plugin.")
@click.option(
    "--directory",
    type=click.Path(file_okay=False, path_type=Path),
    default=".",
    help="Where to make the folder scanner-plugin-NAME. Default: here.",
)
def new_plugin(name: str, kind: str, directory: Path) -> None:
    """Create a package with a working plugin and its tests."""
    if not re.fullmatch(r"[a-z][a-z0-9]*(?:[_-][a-z0-9]+)*", name):
        raise ConfigError(f"'{name}' cannot name a plugin: use lower-case words, as in my_format")
    folder = directory / f"scanner-plugin-{name.replace('_', '-')}"
    if folder.exists() and not (folder.is_dir() and not any(folder.iterdir())):
        raise ConfigError(f"{folder} exists already")
    if name in installed_plugins(kind):
        raise ConfigError(f"an installed {kind} is named '{name}', and the two would clash")
    points = [p for k in KINDS for named in installed_plugins(k).values() for p in named]
    if any(point.dist and point.dist.name == folder.name for point in points):
        raise ConfigError(f"{folder.name} is installed, and the new package would replace it")
    for path, text in package(name, kind).items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")
    typed = shlex.quote(str(folder) if folder.is_absolute() else f"./{folder}")
    say(f"Wrote {folder}. Next:\n  pip install --editable {typed} pytest\n  pytest {typed}")


def _options(kind: str, name: str) -> list[dict[str, Any]]:
    return option_table(load_plugin(kind, name)) if kind in SPECS else []


def _facts(kind: str, name: str) -> dict[str, Any]:
    summary, error = "", None
    try:
        summary = _help(kind, name).partition("\n\n")[0].replace("\n", " ")
    except ConfigError as broken:
        error = str(broken)
    distribution = entry_points(kind, name)[0].dist
    return {
        "kind": kind,
        "name": name,
        "distribution": distribution and distribution.name,
        "version": distribution and distribution.version,
        "summary": summary,
        "error": error,
    }


def _help(kind: str, name: str) -> str:
    if kind == "workflow":
        return preset_summary(name)
    return inspect.getdoc(load_plugin(kind, name)) or ""

"""The `plugins` commands."""

import inspect
import re
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

import click

from scanner_core import registry
from scanner_core.cli.printing import json_option, print_json, print_table
from scanner_core.config.document import read_document
from scanner_core.errors import ConfigError, nearest
from scanner_core.options import options_of
from scanner_core.values.ids import as_text

kind_option = click.option("--kind", type=click.Choice(registry.KINDS), help="Only this kind.")


@click.group("plugins")
def plugins_command() -> None:
    """Inspect the installed plugins, or start a new one."""


@plugins_command.command("list")
@kind_option
@json_option
def list_plugins(kind: str | None, as_json: bool) -> None:
    """List the plugins, the broken ones with their cause."""
    rows = [
        row
        for each in ([kind] if kind else registry.KINDS)
        for name in registry.installed(each)
        for row in _facts(each, name)
    ]
    if as_json:
        print_json(rows)
        return
    print_table(
        ("Kind", "Name", "Distribution", "Version", "Summary"),
        [[*list(row.values())[:4], row["error"] or row["summary"]] for row in rows],
    )


@plugins_command.command("show")
@click.argument("name")
@kind_option
@json_option
def show_plugin(name: str, kind: str | None, as_json: bool) -> None:
    """Show what a plugin does, and its options."""
    kinds = [kind] if kind else registry.KINDS
    found = [each for each in kinds if name in registry.installed(each)]
    if not found:
        for hint in registry.hints():
            if name in hint.plugins:
                raise ConfigError(f"'{name}' is not installed. Run: {hint.command()}")
        known = {other for each in kinds for other in registry.installed(each)}
        raise ConfigError(f"there is no plugin '{name}'. {nearest(name, known)}")
    plugins: list[dict[str, Any]] = [
        _facts(each, name)[0] | {"help": _help(each, name), "options": option_table(each, name)}
        for each in found
    ]
    if as_json:
        print_json(plugins)
        return
    for plugin in plugins:
        click.echo("{name} ({kind}, {distribution} {version})\n\n{help}\n".format_map(plugin))
        if options := plugin["options"]:
            rows = [
                (
                    o["name"],
                    o["type"],
                    "required" if o["required"] else _shown(o["default"]),
                    o["help"],
                )
                for o in options
            ]
            print_table(("Option", "Type", "Default", "Help"), rows)
            click.echo()


def option_table(kind: str, name: str) -> list[dict[str, Any]]:
    return [
        {
            "name": each.name,
            "type": _type_name(each.type),
            "required": each.required,
            "default": each.default,
            "secret": each.secret,
            "help": each.help + "".join(f" Also spelt `{other}`." for other in each.also),
        }
        for each in (options_of(registry.load(kind, name)) if kind in registry.SPECS else ())
    ]


def _facts(kind: str, name: str) -> list[dict[str, Any]]:
    summary, error = "", None
    try:
        summary = _help(kind, name).partition("\n\n")[0].replace("\n", " ")
    except ConfigError as broken:
        error = str(broken)
    return [
        {
            "kind": kind,
            "name": name,
            "distribution": point.dist and point.dist.name,
            "version": point.dist and point.dist.version,
            "summary": summary,
            "error": error,
        }
        for point in registry.installed(kind)[name]
    ]


def _help(kind: str, name: str) -> str:
    if kind == "workflow":
        document = read_document(Path(registry.load(kind, name))).mapping()
        return str(document["description"].value).strip() if "description" in document else ""
    return inspect.getdoc(registry.load(kind, name)) or ""


def _shown(default: Any) -> str:
    return "" if default in (None, "", [], {}) else as_text(default)


def _type_name(wanted: Any) -> str:
    if get_origin(wanted) is Literal:
        return " | ".join(map(str, get_args(wanted)))
    text = wanted.__name__ if isinstance(wanted, type) else str(wanted)
    text = re.sub(r"\w+\.| \| None", "", text).replace("Annotated[Any, 'as typed']", "Any")
    return re.sub(r"^Optional\[(.*)\]$", r"\1", text).replace("Pattern[str]", "regex")

"""The `schema` command."""

from typing import Literal

import click

from scanner_core.cli import print_json, schema_of


@click.command("schema", short_help="Print the JSON Schema of configs or descriptions.")
@click.argument("file", type=click.Choice(["config", "description"]), default="config")
def schema_command(file: Literal["config", "description"]) -> None:
    """Print the JSON Schema of configs or descriptions, with the installed plugins."""
    print_json(schema_of(file))

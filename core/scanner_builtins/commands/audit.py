"""The `audit` command."""

from pathlib import Path

import click

from scanner_core import Catalog
from scanner_core.cli import (
    catalog_of,
    catalog_option,
    json_option,
    optional_config,
    print_json,
    print_table,
    say,
)

_ONLY_ON_REQUEST = ("lacking", "unrecognised", "unsorted")
"""These say how files were catalogued, and not that anything is wrong with them."""


@click.command("audit")
@optional_config
@click.option("--check", "checks", multiple=True, metavar="NAME", help="List only this check.")
@catalog_option
@json_option
def audit_command(
    config: Path | None, checks: tuple[str, ...], catalog: Path, as_json: bool
) -> int:
    """List the findings, such as files with no time or box. Opens no file."""
    with Catalog(catalog_of(config, catalog)) as opened:
        rows = [
            {"check": finding.check, "message": finding.message, "location": uri}
            for uri, finding in opened.findings(checks)
            if checks or finding.check not in _ONLY_ON_REQUEST
        ]
    if as_json:
        print_json(rows)
    elif rows:
        print_table(("Check", "Finding", "Asset"), (list(row.values()) for row in rows))
    else:
        say("There are no findings.")
    return 1 if rows else 0

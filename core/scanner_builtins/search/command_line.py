"""The arguments and messages of a command that reads several catalogs as one."""

from collections.abc import Sequence
from pathlib import Path

import click

from scanner_core import ConfigError
from scanner_core.cli import DEFAULT_CATALOG, catalog_of, many, say

configs_argument = click.argument(
    "configs", nargs=-1, metavar="[CONFIG]...", type=click.Path(path_type=Path)
)
"""Any number of configs."""
catalogs_option = click.option(
    "--catalog",
    type=click.Path(dir_okay=False, path_type=Path),
    multiple=True,
    default=[DEFAULT_CATALOG],
    show_default=True,
    help="The catalog file. Repeat it to read several as one.",
)
"""The option `--catalog`, which may be repeated."""


def catalogs_of(configs: Sequence[Path], catalog: Sequence[Path]) -> list[Path]:
    """Return the catalogs that `configs_argument` and `catalogs_option` name between them."""
    for config in configs:
        if config.is_dir():
            raise ConfigError(f"{config} is a folder, not a config. `scanner scan` takes a folder")
        if config.suffix == ".db":
            raise ConfigError(f"{config} is not a config. For a catalog, put --catalog before it")
    if not configs:
        return [catalog_of(None, each) for each in catalog]
    if len(catalog) > 1:
        raise ConfigError("name the catalogs by their configs or with --catalog, not in both ways")
    return [catalog_of(config, catalog[0]) for config in configs]


def note_duplicates(count: int, namespace: str) -> None:
    """Print how many records were left out in favour of those of an earlier catalog, if any."""
    if count:
        say(f"note: left out {many(count, namespace[:-1])} whose id is in an earlier catalog.")

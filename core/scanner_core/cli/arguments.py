"""The arguments and options that commands share, and the files that they name.

Configs are loaded late: their modules would be a fifth of the time of a search.
"""

import shlex
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import click
from click.core import ParameterSource

from scanner_core.api.errors import ConfigError
from scanner_core.engine.catalog.database import DEFAULT_CATALOG

if TYPE_CHECKING:
    from scanner_core.engine.config.run_config import Config
    from scanner_core.pipelines.file import Pipeline


def _variables(_: click.Context, option: click.Parameter, given: Sequence[str]) -> dict[str, str]:
    if not all("=" in each for each in given):
        raise click.BadParameter("write NAME=VALUE")
    return {name: value for name, _, value in (each.partition("=") for each in given)}


def _no_folder(context: click.Context, _: click.Parameter, config: Path | None) -> Path | None:
    if config and config.is_dir() and not context.resilient_parsing:
        raise ConfigError(f"{config} is a folder, not a config. `scanner scan` takes a folder")
    return config


_config = partial(click.argument, "config", type=click.Path(path_type=Path), callback=_no_folder)
config_argument = _config()
"""The argument CONFIG."""
optional_config = _config(required=False)
"""The argument CONFIG, which may be left out."""
catalog_option = click.option(
    "--catalog",
    type=click.Path(dir_okay=False, path_type=Path),
    default=DEFAULT_CATALOG,
    show_default=True,
    help="The catalog file.",
)
"""The option `--catalog`."""
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
"""The option `--json`, passed as `as_json`."""
set_option = click.option(
    "--set",
    "variables",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_variables,
    help="Set the variable ${env.NAME} of a pipeline. May be repeated.",
)
"""The option `--set`, passed as `variables`."""


def load_with(config: Path, catalog: Path) -> "Config":
    """Load a config that stands for its catalog, and refuse a --catalog that names another."""
    from scanner_core.engine.config.run_config import load_config

    loaded = load_config(config)
    if _is_catalog_given() and catalog.resolve() != loaded.catalog.resolve():
        raise ConfigError(
            f"{config} has the catalog {loaded.catalog}, not {catalog}. Pass only one of them."
        )
    return loaded


def catalog_of(config: Path | None, catalog: Path) -> Path:
    """Return the catalog that `optional_config` and `catalog_option` name between them."""
    if config:
        return load_with(config, catalog).catalog
    # A config's catalog has the config's name, so the default is often not the one meant.
    if not (catalog.exists() or _is_catalog_given()) and (others := sorted(Path().glob("*.db"))):
        options = " or ".join(shlex.join(["--catalog", str(each)]) for each in others[:5])
        raise ConfigError(f"there is no catalog at {catalog}. Pass a config, or {options}")
    return catalog


def _is_catalog_given() -> bool:
    source = click.get_current_context().get_parameter_source("catalog")
    return source is not ParameterSource.DEFAULT


def load_either(path: Path, variables: Mapping[str, str]) -> "Config | Pipeline":
    """Load a run config, or a pipeline file with the `variables` of `set_option`."""
    from scanner_core.engine.config.run_config import is_pipeline, load_config
    from scanner_core.engine.yaml_config.nodes import read_document

    if is_pipeline(node := read_document(path)):
        from scanner_core.pipelines.file import load_pipeline

        return load_pipeline(node, variables)
    if variables:
        raise ConfigError(f"--set is for pipelines, and {path} is a run config")
    return load_config(node)

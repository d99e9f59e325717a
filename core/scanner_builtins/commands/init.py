"""The `init` command."""

import os
import shlex
from collections import Counter
from collections.abc import Iterable
from typing import Any

import click

from scanner_builtins.drafting import draft
from scanner_builtins.trial import sample
from scanner_core import Asset, ConfigError, load_config, split_uri, without_credentials
from scanner_core.cli import claimant, say


@click.command("init")
@click.argument("path", type=click.Path())
@click.option("--no-presets", is_flag=True, help="Work out patterns even where a preset fits.")
@click.option(
    "--sample",
    "size",
    type=click.IntRange(1),
    default=5000,
    show_default=True,
    help="The assets to look at.",
)
def init_command(path: str, no_presets: bool, size: int) -> None:
    """Print a draft description of a folder, a bucket or a listing. Opens no data file."""
    workflows = {"draft": {"detect": True}}
    config = {"workflows": workflows, "inputs": [_input(path) | {"workflow": "draft"}]}
    [source] = load_config(config).sources
    found, is_listing = sample(source, size), not source.roots
    problems = [f"cannot list {each.uri or source.name}: {each.reason}" for each in found.unlisted]
    if problems and (is_listing or not found.assets):
        advice = ". To describe a data file, give its folder" * os.path.isfile(path)
        raise ConfigError(*(f"{problem}{advice}" for problem in problems))
    for problem in problems:
        say(f"note: {problem}")
    roots = [f"{root}/" for root in source.roots] or _roots(source.walk())
    assets = [each for each in found.assets if not _is_hidden(each.uri, roots)]
    if not (uris := [each.uri for each in assets]):
        raise ConfigError(f"{source.name} holds no file to describe")

    # A naming scheme says what an item is; a preset for a format does not.
    chains = (source.likely_plan(split_uri(each.uri)[0], each.entry).chain for each in assets)
    schemes = [chain[-1].name if chain[-1].aggregation_facets else None for chain in chains]
    presets = Counter(filter(None, schemes))
    others = [uri for uri, scheme in zip(uris, schemes, strict=True) if not scheme]
    uses_presets = bool(presets) and not no_presets
    typed = shlex.quote(without_credentials(path))
    lines = [
        *draft.comment(f"A draft for {typed}, from {len(uris):,} of its assets."),
        "# Save it in a folder of descriptions, and name that folder in a config. Or try it now:",
        *draft.comment(f"scanner scan {'--listing ' * is_listing}{typed} --descriptions FOLDER"),
        *draft.opening(roots, is_listing, uses_presets),
    ]
    if uses_presets and presets.total() > len(others):
        lines += draft.by_presets(presets, others)
    else:
        detects = uses_presets or not presets
        lines += draft.by_patterns(
            others if detects else uris, roots, found.is_whole, presets, detects
        )
    click.echo("\n".join(lines).encode())


def _input(path: str) -> dict[str, Any]:
    if "://" in path:
        name, options = claimant(path)
        return {"name": name, **options}
    if not os.path.exists(path):
        raise ConfigError(f"there is no file or folder {path}")
    if os.path.isfile(path) and path.lower().endswith((".yml", ".yaml")):
        raise ConfigError(f"{path} is YAML. Give the folder of data, or a listing of its files")
    if not (os.path.isdir(path) or os.path.isfile(path)):
        raise ConfigError(f"{path} can be read only once; save the listing in a file")
    return {"name": "file_system" if os.path.isdir(path) else "text_file", "path": path}


def _roots(assets: Iterable[object]) -> list[str]:
    """Return the deepest folder that holds all of a listing's URIs, on each host."""
    roots: dict[str, str] = {}
    root = "\0"
    for uri in (each.uri for each in assets if isinstance(each, Asset)):
        if not uri.startswith(root):
            host = "/".join(uri.split("/")[:3]) if "://" in uri else ""
            root = roots.get(host) or split_uri(uri)[0]
            while not uri.startswith(root):
                root = split_uri(root[:-1])[0]
            roots[host] = root
    return sorted(roots.values())


def _is_hidden(uri: str, roots: list[str]) -> bool:
    return not any(uri.startswith(root) and "/." not in uri[len(root) - 1 :] for root in roots)

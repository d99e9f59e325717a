"""Refuses two sources of one config that give one URI different workflows."""

from collections.abc import Iterator, Sequence

from scanner_core.api.asset import Asset
from scanner_core.api.errors import ConfigError
from scanner_core.api.inputs import Entry
from scanner_core.api.uris import parents_of, split_uri
from scanner_core.engine.workflow.source import Source


def check_overlaps(sources: Sequence[Source]) -> None:
    """Each source is listed once at most, however many there are."""
    if len({id(source.planner.workflow) for source in sources}) < 2:
        return
    trees: dict[str, list[Source]] = {}
    for source in sources:
        for root in source.roots:
            trees.setdefault(root, []).append(source)
    listed: dict[int, Source] = {}
    for source in sources:
        for root in source.roots:
            for outer in _trees_holding(root, trees, source):
                if not (source.filters or outer.filters):
                    raise _clash(outer, source, root)
                if uri := next((uri for uri in _uris(source) if _lists(outer, uri)), None):
                    raise _clash(outer, source, uri)
        for uri in () if source.roots else _uris(source):
            if _differ(first := listed.setdefault(hash(uri), source), source):
                raise _clash(first, source, uri)
            for tree in _trees_holding(uri, trees, source) if trees else ():
                if _lists(tree, uri):
                    raise _clash(tree, source, uri)


def _differ(first: Source, second: Source) -> bool:
    return first.planner.workflow is not second.planner.workflow


def _trees_holding(uri: str, trees: dict[str, list[Source]], other: Source) -> Iterator[Source]:
    found = (tree for parent in parents_of(uri) for tree in trees.get(parent, ()))
    return (tree for tree in found if _differ(tree, other))


def _lists(tree: Source, uri: str) -> bool:
    """Return whether a tree would list this URI, if such a file were there."""
    folder, name = split_uri(uri)
    return tree.accepts(folder, Entry(name))


def _uris(source: Source) -> Iterator[str]:
    assets = () if source.input.is_live else source.walk()
    return (each.uri for each in assets if isinstance(each, Asset))


def _clash(first: Source, second: Source, uri: str) -> ConfigError:
    return ConfigError(
        f"{second.where}: the sources '{first.name}' and '{second.name}' give {uri} "
        "different workflows. Give them one workflow, or separate them with filters."
    )

"""Runs one plugin, installed or not, on a few files."""

import os
import shutil
import tempfile
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import attrs
import msgspec

from scanner_core import registry
from scanner_core.catalog.reading import Catalog
from scanner_core.config.run_config import Config, Sink, load_config
from scanner_core.documents.nodes import Node
from scanner_core.errors import ScannerError
from scanner_core.hooks.aggregators import Aggregator, Body
from scanner_core.hooks.executors import Executor
from scanner_core.hooks.extraction import ExtractionMethod, Facets
from scanner_core.hooks.indexers import Indexer
from scanner_core.hooks.inputs import Input, Unlisted
from scanner_core.hooks.outputs import Output
from scanner_core.runner.run import run
from scanner_core.values.uris import split_uri
from scanner_core.workflow.asset import Asset
from scanner_core.workflow.plan import Plan
from scanner_core.workflow.source import Source
from scanner_core.workflow.tools import Step, Tool, read_indexers
from scanner_core.workflow.tracing import trace

Files = Mapping[str, str | bytes] | os.PathLike[str] | str
Workflow = Mapping[str, Any] | None

ROOT = "/trial"
SAMPLE_FILES: Mapping[str, str | bytes] = {
    "a/notes_20050105.txt": "Flight b069\nClear skies.\n",
    "a/table.csv": "year,rain\r\n2005,1.5\r\n",
    "a/deep/data.json": '{"title": "Rain"}',
    "b/empty": "",
    "b/noise.bin": bytes(range(256)),
    "b/très <odd> & 'name'.txt": "café\n",
}
_BY_FOLDER = {
    "facets": {
        "defaults": {"datetime": "2005-01-05"},
        "extraction_methods": [{"name": "regex", "inputs": {"regex": f"^{ROOT}/(?P<folder>.+?)/"}}],
        "aggregation_facets": ["folder"],
    }
}


@attrs.define
class Result:
    """What came of a trial. Assets go by their path below the root."""

    assets: dict[str, Body] = attrs.Factory(dict)
    """The records of those that were kept."""
    items: dict[str, Body] = attrs.Factory(dict)
    failures: dict[str, str] = attrs.Factory(dict)
    """For each asset that failed, the reasons."""
    left_out: list[str] = attrs.Factory(list)
    """Those that were dropped or hidden."""
    findings: dict[str, dict[str, str]] = attrs.Factory(dict)
    """For each asset with findings, the message of each check."""

    @property
    def facets(self) -> dict[str, Facets]:
        return {name: body["properties"] for name, body in self.assets.items()}


def run_plugin(plugin: Any, files: Files = SAMPLE_FILES, *, workflow: Workflow = None) -> Result:
    """Run a plugin of any kind as a scan would, and give the records.

    `files` is a folder, or contents by path; an input lists its own. `workflow` is a description
    that the plugin joins at the end. Without one, aggregators and outputs get an item for each
    top folder. The collection is `trial`, and URIs start with `/trial/`.
    """
    with staged(plugin, {} if isinstance(plugin, Input) else files, workflow) as (config, _):
        if isinstance(plugin, Output | Executor):
            return deliver(config)
        return work(config.sources[0], listed(config.sources[0]))


@contextmanager
def staged(
    plugin: Any, files: Files, workflow: Workflow, copy: bool = False
) -> Iterator[tuple[Config, Path]]:
    """Give a config that has the plugin in its place, and the folder of its files."""
    kind = kind_of(type(plugin))
    if workflow is None:
        workflow = _BY_FOLDER if kind in ("aggregator", "output") else {}
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "files")
        if isinstance(files, Mapping):
            for name, content in files.items():
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                (folder / name).write_bytes(
                    content.encode() if isinstance(content, str) else content
                )
        else:
            folder = Path(shutil.copytree(files, folder) if copy else files)
        name, options = registry.claimant(str(folder))
        config = load_config(
            {
                "catalog": Path(scratch, "trial.db"),
                "workers": 1,
                "workflows": {"trial": workflow},
                "inputs": [{"name": name, **options, "base_uri": ROOT, "workflow": "trial"}],
            }
        )
        _insert(config, kind, plugin)
        yield config, folder


def kind_of(cls: type) -> str:
    for kind, spec in registry.SPECS.items():
        if issubclass(cls, spec):
            return kind
    raise TypeError(f"{cls.__name__} is not a subclass of any kind of plugin")


def listed(source: Source) -> list[Asset]:
    if source.input.is_live:
        raise ScannerError("a live input never ends: drive its `list` in a test of your own")
    assets = []
    for each in source.walk():
        if isinstance(each, Unlisted):
            raise ScannerError(f"cannot list {each.uri or source.name}: {each.reason}")
        assets.append(each)
    return assets


def work(source: Source, assets: Sequence[Asset]) -> Result:
    """Take assets through their workflow and aggregator, in this process."""
    result = Result()
    groups: dict[tuple[Plan, str], list[Body]] = defaultdict(list)
    for asset in assets:
        found, name = trace(source, asset), _name(asset.uri, asset.root)
        if found.failures:
            result.failures[name] = "; ".join(each.reason for each in found.failures)
        if found.findings:
            result.findings[name] = dict(found.findings)
        if not found.record:
            result.left_out.append(name)
            continue
        result.assets[name] = found.record
        plan = source.plan(split_uri(asset.uri)[0], asset.entry)
        groups[plan, found.group].append(found.record)
    for (plan, _), bodies in groups.items():
        bodies.sort(key=lambda body: (body["item_id"], *split_uri(body["location"])))
        for id, item in plan.aggregator.plugin.aggregate(map(_as_stored, bodies), plan.grouping):
            if id in result.items:
                raise ScannerError(f"two groups make the item {id}")
            result.items[id] = _as_stored(item)
    result.left_out.sort()
    return result


def deliver(config: Config) -> Result:
    """Run a config in full, so that its output gets a real feed."""
    if problems := run(config).problems:
        raise ScannerError("; ".join(problems))
    with Catalog(config.catalog) as catalog:
        return Result(
            {_name(r.body["location"], ROOT): r.body for r in catalog.records("assets")},
            {record.id: record.body for record in catalog.records("items")},
            {_name(each.uri, ROOT): each.reason for each in catalog.failures()},
        )


def _insert(config: Config, kind: str, plugin: Any) -> None:
    [description], [source] = config.descriptions, config.sources
    name = type(plugin).__name__
    tool = Tool(kind, name, plugin, name, "")
    if isinstance(plugin, Input):
        config.sources = [Source(name, plugin, source.planner)]
    elif isinstance(plugin, ExtractionMethod):
        description.steps.append(Step(tool))
    elif isinstance(plugin, Indexer):
        named = {each.name for each in description.indexers}
        needed = read_indexers([Node(each) for each in plugin.needs if each not in named])
        description.indexers += [*needed, tool]
    elif isinstance(plugin, Aggregator):
        description.aggregator = tool
    elif isinstance(plugin, Output):
        config.sinks = [Sink(name, plugin, plugin.namespaces)]
    else:
        config.executor = plugin


def _name(uri: str, root: str) -> str:
    return uri.removeprefix(f"{root}/") if root else uri


def _as_stored(body: Body) -> Body:
    stored: Body = msgspec.json.decode(msgspec.json.encode(body))
    return stored

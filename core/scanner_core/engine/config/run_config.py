"""Run configs: sources, workflows and outputs."""

import logging
import os
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import Any, Literal

import attrs

from scanner_core.api.errors import ConfigError, nearest
from scanner_core.api.executors import Executor
from scanner_core.api.ids import as_text, digest
from scanner_core.api.options import Size, option, options_of
from scanner_core.api.outputs import Namespace, Output
from scanner_core.api.redaction import without_credentials
from scanner_core.api.uris import is_within, path_to_uri
from scanner_core.engine import registry
from scanner_core.engine.catalog.database import DEFAULT_CATALOG, own_paths, raw_folder
from scanner_core.engine.catalog.reading import to_namespace
from scanner_core.engine.config.overlaps import check_overlaps
from scanner_core.engine.workflow.archive_formats import read_formats
from scanner_core.engine.workflow.configured import ConfiguredPlugin, changed_settings
from scanner_core.engine.workflow.description import (
    Description,
    preset,
    read_description,
    read_descriptions,
)
from scanner_core.engine.workflow.planner import Planner, claiming_presets
from scanner_core.engine.workflow.retention import Retention
from scanner_core.engine.workflow.source import (
    DEFAULT_CONCURRENCY,
    DEFAULT_TIMEOUT,
    Source,
    share_private_rules,
)
from scanner_core.engine.workflow.versions import declared_version, listener_versions
from scanner_core.engine.yaml_config.nodes import Node, expand, read_document
from scanner_core.engine.yaml_config.structure import (
    Mistakes,
    convert,
    load_named,
    make_plugin,
    salvage,
    structure,
)

HISTORY_DAYS = 90.0
MOST_SOURCES = 5000
"""Each takes four of the 32,766 parameters that SQLite allows a query."""
_YIELDING_KEYS = frozenset(("trust_mtime", "read_offline", "concurrency"))
"""An input that has an option of one of these names gets it."""


@attrs.frozen
class RetainSection:
    days: float | None = option("Keep a copy this long.", None)
    max_size: Size | None = option("Past this, the oldest copies go.", None)


@attrs.frozen
class SourceSection:
    """The keys that stand beside any input's own options."""

    id: str | None = option(
        "A name for the source. With one, a new path or base_uri is a move.", None
    )
    workflow: Node | None = option("A workflow or preset, merged last.", None)
    filters: list[Node] = option("Extraction methods that drop assets by their URIs.", [])
    expand: list[Node] = option("Archive formats to expand, whatever the description.", [])
    retain: RetainSection | None = option("Keep copies of the raw data, for reruns.", None)
    trust_mtime: bool = option(
        "Do not read a file again if its size and mtime are the same.", False
    )
    read_offline: bool = option("Open files that are on tape, which recalls them.", False)
    concurrency: int = option(
        "The most calls in flight where storage is slow. Lower it for a busy server.",
        DEFAULT_CONCURRENCY,
    )

    def __attrs_post_init__(self) -> None:
        if self.concurrency < 1:
            raise ValueError("concurrency must be above 0")


@attrs.frozen
class OutputSection:
    """The keys that stand beside any output's own options."""

    namespace: list[Literal["assets", "items", "facets", "collections"]] = option(
        "What the output gets. Default: all. `facets` means `items`.", []
    )


@attrs.frozen
class DescriptionsSection:
    root_directory: Path = option("The folder of item descriptions.")


@attrs.frozen
class RunFile:
    catalog: Path | None = option("Default: beside this file, with the suffix .db.", None)
    item_descriptions: Node | None = option("Where the descriptions are.", None)
    workflows: dict[str, Node] = option("Descriptions written in place, by name.", {})
    inputs: list[Node] = option("The sources.", [])
    outputs: list[Node] = option("Where records go.", [])
    public_urls: dict[str, str] = option(
        "Prefixes of locations, and what outputs write instead.", {}
    )
    executor: Node | None = option("What runs the workers. Default: `local`.", None)
    workers: int | None = option("Default: the cores that this process may use.", None)
    timeout: float = option("Seconds for one asset.", DEFAULT_TIMEOUT)
    logging: dict[str, Any] = option("`level`, `format`, `datefmt` and `filename` of logs.", {})
    history_days: float = option("How long changes and runs are remembered.", HISTORY_DAYS)
    extractor: Any = option("Accepted for asset-scanner's configs, and not used.", None)


@attrs.frozen
class ConfiguredOutput:
    """One configured output."""

    name: str
    output: Output
    namespaces: tuple[Namespace, ...]

    @property
    def destination(self) -> str:
        return without_credentials(self.output.destination())

    def options_digest(self, public_urls: Mapping[str, str]) -> str:
        """Return a digest of all that decides how a record is written. A change resends."""
        declared = [each.name for each in options_of(self.output.__class__) if each.help]
        options = changed_settings(self.output)
        texts = {name: without_credentials(as_text(options.get(name))) for name in declared}
        return digest(
            {name: text for name, text in texts.items() if name in options},
            declared_version(self.output.__class__),
            listener_versions("extend_document"),
            public_urls,
        )


@attrs.define
class Config:
    """A checked run config."""

    file: Path | None
    catalog: Path
    descriptions: list[Description]
    """Those from files, then those written in place."""
    sources: list[Source]
    outputs: list[ConfiguredOutput]
    public_urls: dict[str, str]
    executor: Executor
    workers: int
    timeout: float
    logging: dict[str, Any]
    broken_presets: dict[str, str]
    """The installed presets that cannot be loaded, with the cause."""
    loaded_at: float = attrs.Factory(time.time)
    variables: Mapping[str, str] = attrs.field(factory=dict, repr=False)
    history_days: float = HISTORY_DAYS

    @property
    def name(self) -> str:
        """The config's file; or, if it has none, the names of its sources."""
        names = (source.name for source in self.sources)
        return path_to_uri(str(self.file)) if self.file else " ".join(names)

    @property
    def is_trial(self) -> bool:
        """It has no file and no output that stores records, as with `scanner scan`."""
        return not (self.file or any(each.output.stores for each in self.outputs))

    def reloaded(self) -> "Config":
        """Return the config as its file has it now, with what a program may have changed."""
        if not self.file:
            return self
        kept = {name: getattr(self, name) for name in ("catalog", "workers", "timeout")}
        return attrs.evolve(load_config(self.file, self.variables), **kept)

    def written_paths(self) -> list[Path]:
        """Return the local files and folders of the catalog, the outputs and the log."""
        outputs = [path for each in self.outputs for path in each.output.paths()]
        log = self.logging.get("filename")
        return [*own_paths(self.catalog), *outputs, *([Path(log)] if log else [])]

    def workflows(self) -> list[Description]:
        """Return the config's descriptions, and the presets that its sources can use."""
        used = [each for source in self.sources for each in source.planner.workflows()]
        return list({id(each): each for each in (*self.descriptions, *used)}.values())

    def plugins(self) -> list[ConfiguredPlugin[Any]]:
        """Return the extraction methods, indexers and aggregators of the workflows."""
        found: list[ConfiguredPlugin[Any] | None] = []
        for each in self.workflows():
            found += [method for step in each.steps for method in step.methods]
            found += [*each.indexers, *each.needed_indexers, each.aggregator]
        return [each for each in found if each and each.kind]


def load_config(
    config: str | os.PathLike[str] | Mapping[str, Any] | Node,
    variables: Mapping[str, str] = os.environ,
) -> Config:
    """Read and check a run config, given as a path or as a mapping of the same shape.

    `variables` holds the values of `${env.NAME}`.
    """
    if isinstance(config, str | os.PathLike):
        config = read_document(Path(config))
    _refuse_other_kinds(node := Node.of(config))
    expand(node, variables)
    with Mistakes() as mistakes:
        written = salvage(node, RunFile, mistakes)
        check_positive(node, written, mistakes)
        default = node.file.with_suffix(".db") if node.file else DEFAULT_CATALOG
        catalog = written.catalog or Path(os.path.abspath(default))
        if os.path.isdir(catalog):
            named_at = node.mapping().get("catalog", node)
            mistakes.add(named_at.error(f"{catalog} is a folder; a catalog is one file"))
        with mistakes.noted():
            logs = _logging(node.mapping()["logging"]) if written.logging else {}
        descriptions, named, sources, outputs, broken = [], {}, [], [], dict[str, str]()
        with mistakes.noted():
            registry.listeners()
        with mistakes.noted():
            descriptions = _descriptions(written.item_descriptions)
            named = {each.name: each for each in descriptions}
        for name, each in written.workflows.items():
            named[name] = Description(name)
            with mistakes.noted():
                named[name] = attrs.evolve(read_description(each, name), name=name)
                descriptions.append(named[name])

        @cache  # Sources with one workflow share its compiled plans.
        def planner_for(name: str | None, options: tuple[bool, ...]) -> Planner:
            workflow = None if name is None else named.get(name) or preset(name)
            detects = any(each and each.detect for each in (*descriptions, workflow))
            presets = claiming_presets(broken) if detects else []
            return Planner(descriptions, workflow, presets, options)

        if len(written.inputs) > MOST_SOURCES:
            raise ConfigError(f"more than the limit of {MOST_SOURCES:,} sources; use a listing")
        for each in written.inputs:
            with mistakes.noted():
                sources.append(_source(each, named, planner_for, catalog))
                sources[-1].timeout = written.timeout
        for each in written.outputs:
            with mistakes.noted():
                outputs.append(_output(each))
                _check_output(each, outputs, sources)
        if "inputs" not in node.mapping():
            raise node.error("the key 'inputs' is missing")
        share_private_rules(sources)
        check_overlaps(sources)
        _, executor = make_plugin("executor", written.executor or Node("scanner-core:local"))
    return Config(
        file=node.file and Path(os.path.abspath(node.file)),
        catalog=catalog,
        descriptions=descriptions,
        sources=sources,
        outputs=outputs,
        public_urls=_public_urls(written.public_urls, node, sources),
        executor=executor,
        workers=written.workers or available_cores(),
        timeout=written.timeout,
        logging=logs,
        broken_presets=broken,
        variables=variables,
        history_days=written.history_days,
    )


def available_cores() -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return cores or 1


def check_positive(node: Node, written: Any, mistakes: Mistakes) -> None:
    for key in ("workers", "timeout", "history_days"):
        if (number := getattr(written, key, None)) is not None and not number > 0:
            mistakes.add(node.mapping()[key].error("must be above 0"))


def is_pipeline(node: Node) -> bool:
    keys = node.value if isinstance(node.value, dict) else {}
    return "pipeline" in keys or (
        "inputs" not in keys and ("environment" in keys or "processes" in keys)
    )


def _refuse_other_kinds(node: Node) -> None:
    keys = node.mapping().keys()
    if is_pipeline(node):
        raise node.error("this is a pipeline file, which only `run` and `check` take")
    if "inputs" not in keys and keys & {"datasets", "paths", "facets"}:
        raise node.error(
            "this is a description. Give a config that names its folder, such as "
            "{item_descriptions: FOLDER, inputs: [{name: file_system, path: DATA}]}"
        )


def _output(node: Node) -> ConfiguredOutput:
    name, output, section = _plugin_and_section("output", node, OutputSection)
    asked = list(map(to_namespace, section.namespace))
    if not set(asked) <= set(output.namespaces):
        raise node.error(f"the output '{name}' takes only {' and '.join(output.namespaces)}")
    return ConfiguredOutput(
        name, output, tuple(n for n in output.namespaces if n in asked or not asked)
    )


def _logging(node: Node) -> dict[str, Any]:
    settings: dict[str, Any] = convert(node, dict[str, Any])
    if settings.get("filename"):
        settings["filename"] = convert(node.mapping()["filename"], Path)
    if not isinstance(level := settings.get("level"), int | None):
        levels = [name.lower() for name in logging.getLevelNamesMapping()]
        if str(level).lower() not in levels:
            raise node.mapping()["level"].error(f"not a level. {nearest(str(level), levels)}")
        settings["level"] = level.upper()
    return settings


def _descriptions(node: Node | None) -> list[Description]:
    if node is None:
        return []
    if isinstance(node.value, str):
        folder = convert(node, Path)
    else:
        folder = structure(node, DescriptionsSection).root_directory
    if not folder.is_dir():
        raise node.error(f"there is no folder {folder}")
    if (
        node.file
        and Path(os.path.abspath(node.file)).parent == folder
        and node.file.match("[!.]*.y*ml")
    ):
        raise node.error("this config is in that folder; give the descriptions one of their own")
    return read_descriptions(folder)


def _plugin_and_section(kind: str, node: Node, cls: type) -> tuple[str, Any, Any]:
    own = {each.name for each in options_of(load_named(kind, node)[1])}
    keys = [each.name for each in options_of(cls) if each.name not in own & _YIELDING_KEYS]
    given = node.value if isinstance(node.value, dict) else {}
    with Mistakes() as mistakes:
        with mistakes.noted():
            section: Any = structure(node.holding({k: given[k] for k in keys if k in given}), cls)
        name, plugin = make_plugin(kind, node, keys)
    return name, plugin, section


def _source(
    node: Node,
    named: dict[str, Description],
    planner_for: Callable[[str | None, tuple[bool, ...]], Planner],
    catalog: Path,
) -> Source:
    name, plugin, section = _plugin_and_section("input", node, SourceSection)
    workflow = section.workflow and _workflow_name(section.workflow, named)
    filters = [make_plugin("extraction_method", each) for each in section.filters]
    for each, (filter_name, method) in zip(section.filters, filters, strict=True):
        if method.reads_content:
            raise each.error(f"'{filter_name}' reads content; make it a step of the workflow")
    planner = planner_for(workflow, (section.retain is not None, section.read_offline))
    source = Source(
        name,
        plugin,
        planner,
        filters,
        section.id,
        trust_mtime=section.trust_mtime,
        read_offline=section.read_offline,
        concurrency=section.concurrency,
        where=node.where,
        expand=read_formats(section.expand),
    )
    if retain := section.retain:
        folder = raw_folder(catalog) / f"{source.key:x}"
        source.retention = Retention(folder, retain.days, retain.max_size)
    return source


def _workflow_name(node: Node, named: dict[str, Description]) -> str:
    name: str = convert(node, str)
    presets = registry.installed_plugins("workflow")
    if name in named:
        return name
    if not registry.entry_points("workflow", name) and not any(
        name in hint.plugins for hint in registry.hints()
    ):
        raise node.error(f"there is no workflow '{name}'. {nearest(name, [*named, *presets])}")
    try:
        preset(name)
    except ConfigError as error:
        raise node.error(str(error)) from error
    return name


def _public_urls(urls: dict[str, str], node: Node, sources: Sequence[Source]) -> dict[str, str]:
    found = {}
    for prefix, url in urls.items():
        written = node.mapping()["public_urls"].mapping()[prefix]
        if not (url.startswith("/") or "://" in url):
            raise written.error("expected a URL or an absolute path")
        if "://" not in prefix:
            prefix = path_to_uri(str(convert(written.holding(prefix), Path)))
        found[prefix] = without_credentials(url)
    # A prefix left behind by a move would have local paths published. Listings have no roots.
    roots = [root for source in sources for root in source.roots]
    if found and all(source.roots for source in sources):
        idle = [prefix for prefix in found if not _meets(prefix, roots)]
        bare = [root for root in roots if "://" not in root and not _meets(root, found)]
        if idle and bare:
            raise node.mapping()["public_urls"].error(
                f"the prefix {idle[0]} covers no source, and no prefix covers {bare[0]}"
            )
    return found


def _check_output(node: Node, outputs: list[ConfiguredOutput], sources: list[Source]) -> None:
    *others, last = outputs
    if any(source.location == last.destination for source in sources):
        raise node.error(f"{last.destination} is both an input and an output")
    for other in others:
        if set(other.output.paths()) & set(last.output.paths()):
            raise node.error(f"another output also writes {last.destination}")


def _meets(uri: str, others: Iterable[str]) -> bool:
    return any(is_within(uri, each) or is_within(each, uri) for each in others)

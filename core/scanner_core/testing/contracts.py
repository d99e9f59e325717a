"""What the runner relies on in each kind of plugin."""

import copy
import hashlib
import pickle
from collections import Counter
from collections.abc import Callable, Iterable
from importlib import metadata
from pathlib import Path
from typing import Any

import attrs
import msgspec

from scanner_core.api.asset import Asset, Facets
from scanner_core.api.errors import ScannerError
from scanner_core.api.executors import Executor
from scanner_core.api.extraction import ExtractionMethod
from scanner_core.api.indexers import Content, Indexer
from scanner_core.api.inputs import Entry, Folder, Lister, Part, Storage
from scanner_core.api.options import options_of, settings
from scanner_core.api.outputs import Output
from scanner_core.api.plain import plain
from scanner_core.api.plugin import HOOKS_VERSION
from scanner_core.api.redaction import without_credentials
from scanner_core.api.uris import is_within
from scanner_core.engine import registry
from scanner_core.engine.catalog.reading import Catalog
from scanner_core.engine.config.run_config import Config
from scanner_core.engine.workflow.source import Source
from scanner_core.engine.workflow.step_cache import NO_FINGERPRINT, fingerprint
from scanner_core.testing.running import (
    SAMPLE_FILES,
    Files,
    Workflow,
    deliver,
    kind_of,
    listed,
    staged,
    work,
)

Stored = Callable[[str], Iterable[str]]
_MOST_OPENED = 20
_MAY_BE_UNMARKED = {"claim", "stream", "prepare", "jobs", "paths"}
"""Plugins were not always asked to mark these."""


class ContractError(AssertionError):
    """A plugin breaks a rule that the runner relies on."""


def check_class(cls: type) -> None:
    """Check a plugin's hooks, help and options, without making one."""
    spec, version = registry.SPECS[kind_of(cls)], getattr(cls, "hooks_version", None)
    _require(version == HOOKS_VERSION, f"it is built for version {version} of the hooks")
    try:
        registry.check_hooks(cls, spec)
        options = options_of(cls)
        for library in getattr(cls, "libraries", ()):
            metadata.version(library)
    except Exception as error:
        raise ContractError(f"{cls.__name__}: {error}") from error
    _require(cls.__doc__, f"{cls.__name__} needs a docstring, which is its help")
    for option in options:
        _require(option.help, f"declare '{option.name}' with option(), or with init=False")
    for name in registry.hooks_of(cls).keys() & set(dir(cls)) - _MAY_BE_UNMARKED:
        is_marked = {"scanner_spec", "scanner_impl"} & set(dir(getattr(cls, name)))
        _require(is_marked, f"mark '{name}' with @hookimpl")


def check_contract(
    plugin: Any,
    files: Files = SAMPLE_FILES,
    *,
    workflow: Workflow = None,
    stored: Stored | None = None,
) -> None:
    """Check the class, then run the plugin, and raise ContractError at the first broken rule.

    `files` and `workflow` are as for `run_plugin`. An output really writes. For one, `stored`
    may return the ids that its destination holds in a namespace, to compare with the catalog's.
    """
    check_class(type(plugin))
    _require(isinstance(plugin.tool_version(), str), "tool_version must return text")
    is_input, is_output = isinstance(plugin, Lister), isinstance(plugin, Output)
    if is_input or is_output:
        _check_address(plugin, plugin.location if is_input else plugin.destination)
    stays = is_output or isinstance(plugin, Executor)  # In the coordinator, that is.
    twin = plugin if stays else _as_a_worker_gets_it(plugin)
    if is_input and plugin.is_live:
        return
    try:
        with staged(plugin, {} if is_input else files, workflow, stays) as (config, folder):
            if is_input:
                _check_input(plugin, twin)
            elif stays:
                _check_delivery(config, folder, stored)
            else:
                _check_work(plugin, twin, config.sources[0], folder, workflow)
    except ScannerError as error:
        raise ContractError(str(error)) from error


def _require(condition: object, rule: str) -> None:
    if not condition:
        raise ContractError(rule)


def _as_a_worker_gets_it(plugin: Any) -> Any:
    try:
        return pickle.loads(pickle.dumps(plugin))
    except Exception as error:
        raise ContractError(f"workers get it by pickle, so connect lazily: {error}") from error


def _check_address(plugin: Any, hook: Callable[[], str]) -> None:
    address = hook()
    _require(address and address == hook(), f"{hook.__name__} must return the same text each time")
    options = options_of(plugin.__class__)
    secrets = [settings(getattr(plugin, each.name)) for each in options if each.secret]
    is_leaked = any(each in address for each in secrets if each and isinstance(each, str))
    is_clean = not is_leaked and address == without_credentials(address)
    _require(is_clean, f"{hook.__name__} must leave credentials out")


def _check_input(plugin: Lister, twin: Lister) -> None:
    source = Source("", plugin)
    assets = listed(source)
    _require(assets, "the input lists nothing; point it at some files")
    uris = Counter(each.uri for each in assets)
    _require(not source.roots or len(uris) == len(assets), f"{uris.most_common(1)} is listed twice")
    for uri in uris if source.roots else ():
        _require(any(is_within(uri, root) for root in source.roots), f"{uri} is below no root")

    again: dict[str, Entry] = {}
    parts: list[Part | None] = [None]
    while parts:
        for each in twin.list(parts.pop()):
            if isinstance(each, Part):  # It may go to another worker.
                parts.append(msgspec.msgpack.decode(msgspec.msgpack.encode(each), type=Part))
            elif isinstance(each, Folder):
                _require(each.uri.endswith("/"), f"the folder {each.uri} must end in a slash")
                again |= {each.uri + entry.name: entry for entry in each.entries}
            elif isinstance(each, Entry):
                again[each.name] = each
    first = {each.uri: fingerprint(each.entry) for each in assets}
    second = {uri: fingerprint(entry) for uri, entry in again.items()}
    _require(first == second, "listing again must yield the same entries, or all is redone")

    storage = plugin.storage()
    for asset in assets[:_MOST_OPENED] if storage else ():
        assert storage
        uri, entry = asset.uri, asset.entry
        if first[uri] != NO_FINGERPRINT and type(storage).stat is not Storage.stat:
            _require(fingerprint(storage.stat(uri)) == first[uri], f"stat and list differ on {uri}")
        if entry.size is not None and not entry.is_store and type(storage).open is not Storage.open:
            with storage.open(uri, entry) as file:
                _require(file.seekable(), "open must return a seekable file")
                _require(len(file.read()) == entry.size, f"{uri} is not of the size listed")


@attrs.frozen
class _Watched:
    """Notes the rules that a method breaks, which a run would show only as failed assets."""

    method: ExtractionMethod
    broken: list[str]

    def __getattr__(self, name: str) -> Any:
        return getattr(self.method, name)

    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        shared, before = dict(facets), copy.deepcopy(facets)
        try:
            found = self.method.extract(asset, facets)
        except ScannerError as error:
            self.broken.extend([str(error)] * ("reads_content" in str(error)))
            raise
        if not isinstance(found, dict | None):
            self.broken.append(f"extract must return a dict or None, not {type(found).__name__}")
        if shared != before:
            self.broken.append("extract must not change a list or mapping inside the facets")
        return found


def _check_work(plugin: Any, twin: Any, source: Source, folder: Path, workflow: Workflow) -> None:
    broken: list[str] = []
    if isinstance(plugin, ExtractionMethod) and source.planner.workflow:
        step = source.planner.workflow.steps.pop()
        watched: Any = _Watched(plugin, broken)
        method = attrs.evolve(step.method, plugin=watched)
        source.planner.workflow.steps.append(attrs.evolve(step, method=method))
    first = work(source, listed(source))
    _require(not broken, "".join(broken[:1]))
    _require(first.assets or first.left_out, "pass it some files")
    why = "\n".join(
        f"{name}: {text}\n{first.tracebacks[name]}" for name, text in first.failures.items()
    )
    is_working = len(first.failures) < len(first.assets) + len(first.left_out)
    _require(is_working, f"it fails on every file; pass it one that it reads:\n{why}")
    with staged(twin, folder, workflow) as (config, _):
        second = work(config.sources[0], listed(config.sources[0])[::-1])
    _require(first == second, "results must not depend on the order of assets, or on chance")
    if isinstance(plugin, Indexer):
        _check_batch(plugin, folder, first.facets)


def _check_batch(indexer: Indexer, folder: Path, facets: dict[str, Facets]) -> None:
    contents = []
    for name, facts in facets.items():
        variant, path = indexer.variant(Path(name).name), folder / name
        if variant is not None and path.is_file() and indexer.wants(facts):
            data = path.read_bytes()
            sha1 = hashlib.sha1(data, usedforsecurity=False).hexdigest()
            contents.append(Content(sha1, len(data), data[: indexer.max_size], variant, facts))

    def results(batch: list[Content]) -> list[Any]:
        found = list(indexer.index(batch))
        _require(len(found) == len(batch), "index must return one result for each content")
        return [None if isinstance(each, Exception) else plain(each) for each in found]

    try:
        alone = [results([each])[0] for each in contents]
    except ContractError:
        raise
    except Exception as error:
        raise ContractError(f"index must return an exception in its list: {error!r}") from error
    _require(not contents or results(contents) == alone, "a result must not depend on its batch")


def _check_delivery(config: Config, folder: Path, stored: Stored | None) -> None:
    def settle(when: str) -> None:
        deliver(config)
        with Catalog(config.catalog) as catalog:
            for namespace in config.outputs[0].namespaces if config.outputs else ():
                ids = {record.id for record in catalog.records(namespace)}
                wrong = ids.symmetric_difference(stored(namespace) if stored else ids)
                _require(not wrong, f"{when}, it differs from the catalog in {sorted(wrong)}")

    settle("after the first run")
    settle("after a run with no change")
    if config.outputs:
        *gone, kept = sorted(each for each in folder.rglob("*") if each.is_file())
        for file in gone:
            file.unlink()
        kept.with_name(f"new-{kept.name}").write_bytes(kept.read_bytes())
        settle("after files were deleted and added")

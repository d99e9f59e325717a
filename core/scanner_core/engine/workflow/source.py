"""A source is one configured input, with its filters and its workflow."""

import os
import re
from collections.abc import Callable, Iterable, Iterator, Sequence

import attrs

from scanner_core.api.asset import Asset
from scanner_core.api.errors import ConfigError, Drop, reason
from scanner_core.api.extraction import ExtractionMethod
from scanner_core.api.ids import number_for
from scanner_core.api.inputs import Entry, Folder, Listed, Lister, Part, Unlisted
from scanner_core.api.redaction import without_credentials
from scanner_core.api.rows import batched
from scanner_core.api.uris import is_within, parents_of, path_to_uri, split_uri
from scanner_core.engine.workflow.archive_formats import ConfiguredFormat
from scanner_core.engine.workflow.archive_storage import ArchiveStorage
from scanner_core.engine.workflow.asset import AssetState
from scanner_core.engine.workflow.description import Category
from scanner_core.engine.workflow.failures import Failure, reason_and_line
from scanner_core.engine.workflow.members import MemberState, is_member
from scanner_core.engine.workflow.plan import Plan
from scanner_core.engine.workflow.planner import PlanChoice, Planner
from scanner_core.engine.workflow.retention import Retention
from scanner_core.engine.workflow.step_cache import fit_time
from scanner_core.engine.workflow.storage import storage_of
from scanner_core.engine.workflow.time_limit import TimeLimit

DEFAULT_TIMEOUT = 300.0
DEFAULT_CONCURRENCY = 64
_STORED = re.compile(r"/files/(?=(?:d|\w+_)\d{8}/[^/]+$)")
"""ESGF archives hide this folder and publish links into it, so it alone makes nothing private."""
_NUL = path_to_uri("\0")
"""Keys and rows can hold NUL, at which SQLite's functions end a text."""


@attrs.define(slots=False)
class Source:
    """One entry of a config's `inputs`."""

    input_name: str
    input: Lister
    planner: Planner = attrs.Factory(lambda: Planner([], None, []))
    filters: Sequence[tuple[str, ExtractionMethod]] = ()
    id: str | None = None
    retention: Retention | None = None
    trust_mtime: bool = False
    read_offline: bool = False
    timeout: float = DEFAULT_TIMEOUT
    concurrency: int = DEFAULT_CONCURRENCY
    """The most calls to its storage that all workers together keep in flight."""
    where: str = ""
    expand: Sequence[ConfiguredFormat] = ()
    """The archive formats that apply whatever the description."""

    def __attrs_post_init__(self) -> None:
        self.location = without_credentials(self.input.location())
        self.name = self.id or self.location
        self.roots = [root.rstrip("/") for root in self.input.roots()]
        self.key = number_for(self.input_name.rpartition(":")[2], self.location)
        self.storage = storage_of(self.input)
        self.listing_threads = 1
        self.private_trees: dict[str, list[tuple[Source, str]]] = {}
        """By the place that a link would name, the config's sources and roots that are there."""
        self.archives: ArchiveStorage | None = None
        described = (*self.planner.descriptions, self.planner.workflow)
        if self.expand or any(each and each.expand for each in described):
            self.storage = self.archives = ArchiveStorage(
                self.storage, self.planner, self.expand, self.read_offline
            )

    def start_in_worker(self, workers: int) -> None:
        threads = max(self.concurrency // workers, 1)
        storage = self.archives.outer if self.archives else self.storage
        if storage.allow_threads(threads) and storage is self.input.storage():
            self.listing_threads = threads

    def root_of(self, uri: str) -> str:
        if len(self.roots) == 1:
            return self.roots[0]
        return next((root for root in self.roots if is_within(uri, root)), "")

    def choice(self, folder: str) -> PlanChoice:
        return self.planner.choice(folder, self.root_of(folder))

    def likely_plan(self, folder: str, entry: Entry) -> Plan:
        """Return an entry's plan, unless its content makes a preset decline it or take it."""
        uri, in_folder = folder + entry.name, self.choice(folder)
        choice = in_folder.named.get(uri, in_folder)
        return (choice.claimants(uri, entry.is_store) or [choice.plan])[0]

    def hidden_by(self, uri: str) -> list[Category]:
        """Return this source's categories that hide a URI, which may be outside its roots."""
        root, (folder, name) = self.root_of(uri), split_uri(uri)
        below = root if not self.roots or is_within(uri, root) else None
        categories = self.likely_plan(folder, Entry(name)).categories
        return [each for each in categories if each.label == "hidden" and each.matches(uri, below)]

    def is_private(self, uri: str) -> bool:
        """Return whether a private category hides a URI, here or in the source that lists it."""
        private = [each for each in self._hidden_anywhere_by(uri) if each.is_private]
        if private and not any(each.private for each in private) and _STORED.search(uri):
            return self.is_private(_STORED.sub("/", uri))
        return bool(private)

    def _hidden_anywhere_by(self, uri: str) -> list[Category]:
        hiding = self.hidden_by(uri)
        for place in parents_of(uri):
            for source, root in self.private_trees.get(place, ()):
                hiding += source.hidden_by(root + uri[len(place) :]) if source is not self else ()
        return hiding

    def asset(self, folder: str, entry: Entry) -> AssetState:
        """Return the asset for an entry whose name is the last segment of its URI."""
        if self.archives and is_member(entry):
            member = MemberState(folder, entry, self.storage, self.root_of(folder))
            if key := self.planner.private_key:
                # A change of rules may let it read a sidecar, as a change of the archive may.
                member.is_private = self.is_private
                member.archive_digest += str(key)
            return member
        asset = AssetState(folder, entry, self.storage, self.root_of(folder + entry.name))
        if self.planner.private_key:
            asset.is_private = self.is_private
        if self.trust_mtime or self.read_offline or entry.is_offline:
            asset.trust_mtime, asset.read_offline = self.trust_mtime, self.read_offline
            asset.is_offline = entry.is_offline and not self.read_offline
        return asset

    def filter(
        self, entries: Iterable[tuple[str, Entry]], on_tick: Callable[[], None] | None = None
    ) -> list[tuple[str, Entry, Failure | None]]:
        """Return the folders and entries that the filters keep, and any failure to decide."""
        if not self.filters:
            return [(folder, entry, None) for folder, entry in entries]
        kept: list[tuple[str, Entry, Failure | None]] = []
        limit = TimeLimit(self.timeout, on_tick)
        with limit.enforced():
            for folder, entry in entries:
                limit.used, asset = 0.0, self.asset(folder, entry)
                asset.facets.update(entry.facets or {})
                try:
                    for name, method in self.filters:  # noqa: B007 - it names the failure
                        asset.facets.update(method.extract(asset, asset.facets) or {})
                    kept.append((folder, entry, None))
                except Drop:
                    continue
                except Exception as error:
                    why = str(error) if type(error) is TimeoutError else reason_and_line(error)
                    kept.append((folder, entry, Failure("filters", f"{name}: {why}")))
        return kept

    def accepts(self, folder: str, entry: Entry) -> bool:
        """Return whether the filters keep an entry."""
        return any(not failure for *_, failure in self.filter([(folder, entry)]))

    def list(self, part: Part | None) -> Iterator[Listed]:
        """Call the input, and yield any failure as part of the listing."""
        try:
            for listed in self.input.list(part):
                if type(listed) is Entry:
                    _make_storable(listed)
                elif type(listed) is Folder:
                    listed.uri = listed.uri.replace("\0", _NUL)
                    for entry in listed.entries:
                        if "\0" in entry.name or not 0 <= (entry.modified_ns or 0) < 1 << 63:
                            _make_storable(entry)
                yield listed
        except ConfigError:
            raise
        except Exception as error:
            uri = part.uri if part else ""
            # Whoever reports it names the place.
            yield Unlisted(uri, reason(error).removesuffix(f": {uri or self.location}"))

    def list_all(self) -> Iterator[Listed]:
        """List the whole source in this process, descending into each part."""
        parts: list[Part | None] = [None]
        while parts:
            for listed in self.list(parts.pop()):
                if isinstance(listed, Part):
                    parts.append(listed)
                else:
                    yield listed

    def walk(self) -> Iterator[Asset | Unlisted]:
        """Yield every asset that the filters keep, and each failure to list."""
        for some in batched(self.list_all()):
            yield from (each for each in some if isinstance(each, Unlisted) and not each.is_skipped)
            entries = (entry for listed in some for entry in entries_of(listed))
            for folder, entry, failure in self.filter(entries):
                uri = folder + entry.name
                yield Unlisted(uri, failure.reason) if failure else self.asset(folder, entry)


def share_private_rules(sources: Sequence[Source]) -> None:
    """Let each source of a config ask the others whether a file is private."""
    planners = {id(each.planner): each.planner for each in sources}
    keys = {number: each.hiding_key(only_private=True) for number, each in planners.items()}
    trees: dict[str, list[tuple[Source, str]]] = {}
    for source in sources:
        source.private_trees = trees
        for root in source.roots if keys[id(source.planner)] else ():
            path = source.storage.local_path(root)
            place = path_to_uri(os.path.realpath(path)) if path else root
            trees.setdefault(place, []).append((source, root))
    for planner in planners.values() if any(keys.values()) else ():
        planner.private_key = number_for(sorted({*keys.values()} - {0}))


def entries_of(listed: Listed) -> Iterator[tuple[str, Entry]]:
    """Yield the entries in one thing that an input listed, each with its folder and a bare name."""
    if isinstance(listed, Folder):
        yield from ((listed.uri, entry) for entry in listed.entries)
    elif isinstance(listed, Entry):
        folder, listed.name = split_uri(listed.name)
        yield folder, listed


def _make_storable(entry: Entry) -> None:
    entry.name = entry.name.replace("\0", _NUL)
    fit_time(entry)

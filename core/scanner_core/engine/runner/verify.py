"""Reads files again on the workers, and compares their hashes."""

import os
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path

import msgspec

from scanner_core.api.errors import ConfigError
from scanner_core.api.executors import Setup
from scanner_core.api.rows import batched
from scanner_core.api.uris import is_within, uri_to_path
from scanner_core.engine import registry
from scanner_core.engine.catalog.archives import listed_archives
from scanner_core.engine.catalog.asset_store import AssetStore
from scanner_core.engine.catalog.auditing import FindingRecord, audit
from scanner_core.engine.catalog.database import Database
from scanner_core.engine.catalog.rows import StoredAsset, unpack_entry
from scanner_core.engine.catalog.settings import read_setting, write_setting
from scanner_core.engine.catalog.verifying import due_assets, note_verified, store_fixity
from scanner_core.engine.config.run_config import Config, load_config
from scanner_core.engine.runner.dispatch import Dispatcher
from scanner_core.engine.runner.maintenance import to_uri
from scanner_core.engine.runner.registration import config_name, match_sources
from scanner_core.engine.runner.tasks import AssetJob, Work, WorkTask
from scanner_core.engine.runner.worker import payload
from scanner_core.engine.workflow.fixity import CHECKSUM, MISSING
from scanner_core.engine.workflow.source import Source
from scanner_core.engine.workflow.spool import shared
from scanner_core.engine.workflow.step_cache import decode_cache
from scanner_core.engine.workflow.versions import code_version

_BYTES_IN_BATCH, _FILES_IN_BATCH = 1 << 24, 200
_SECONDS_TO_COMMIT = 1.0


class Verification(msgspec.Struct):
    """What `verify` did. The counts are of files."""

    verified: int = 0
    bytes_read: int = 0
    offline: int = 0
    modified: int = 0
    """Their size or mtime has changed since the last run, which has yet to hash them."""
    no_checksum: int = 0
    left: int = 0
    """They are due, but did not fit the byte budget."""
    was_resumed: bool = False
    """The last call was interrupted, and what it verified was skipped."""
    findings: list[FindingRecord] = []
    """Of the checks `checksum`, `missing` and `unreadable`, with earlier ones that still stand."""

    @property
    def ok(self) -> bool:
        """Every file could be read, and every finding is accepted."""
        return all(each.accepted for each in self.findings)


def verify(
    target: Config | str | os.PathLike[str],
    prefix: str | None = None,
    *,
    older_than: float = 0,
    max_bytes: int | None = None,
    workers: int | None = None,
    progress: Callable[[Verification], None] | None = None,
) -> Verification:
    """Verify the files of a config, or of a catalog, that are at or below `prefix`.

    It skips those verified in the last `older_than` seconds, and starts no file once `max_bytes`
    have been read. Those that have waited longest go first.
    """
    root = None if prefix is None else to_uri(prefix)
    with Database(
        target.catalog if isinstance(target, Config) else Path(target), writes=True
    ) as db:
        store, now = AssetStore(db), time.time()
        config, sources = _sources(store, target)
        source_sets = db.source_sets.meeting(sources)
        if root is not None and not due_assets(db, source_sets, root, float("inf")):
            raise ConfigError(f"the catalog has no asset at or below {prefix}")
        setting = f"verify {sorted(sources)} {root}"
        begun = read_setting(db, setting)
        with db.writing():
            write_setting(db, setting, begun or now)
        due = due_assets(db, source_sets, root, min(now - older_than, begun or now))
        verifier = _Verifier(store, sources, max_bytes, progress)
        verifier.run(config, workers or config.workers, due)
        with db.writing():
            write_setting(db, setting, None)
        result = verifier.result
        result.was_resumed = begun is not None
        result.findings += [
            each
            for each in audit(db, [CHECKSUM, MISSING])
            if each.location and (root is None or is_within(each.location, root))
            if (asset := store.get(each.location)) and asset.sources in source_sets
        ]
        result.findings.sort(key=lambda each: each.key)
    return result


def _sources(
    store: AssetStore, target: Config | str | os.PathLike[str]
) -> tuple[Config, dict[int, Source]]:
    """Return a config for the workers, and the sources by their numbers in the catalog."""
    db, table, sources = store.db, store.sources, dict[int, Source]()
    configs = [target] if isinstance(target, Config) else []
    if not configs:
        names = {each.config for each in table.all.values() if each.has_file}
        configs = [load_config(db.absolute(n)) for n in sorted(names - table.missing_configs)]
    for config in configs:
        known = match_sources(table, config, config_name(db, config))
        sources |= {k.number: s for k, s in zip(known, config.sources, strict=True) if k}
    for each in () if isinstance(target, Config) else table.all.values():
        if each.number not in sources and table.has_assets(each):
            # A listing reads each URI with the input that claims it, and so needs no options.
            options = {"name": "text_file", "path": os.devnull}
            if each.input == "file_system":
                [(root, place)] = each.roots.items()
                options = {"name": each.input, "path": uri_to_path(place) or "/"}
                options |= {"base_uri": root} if root != place else {}
            formats = registry.qualified_names("archive_format")
            expand = {"expand": formats if listed_archives(db, each.number) else []}
            configs.append(load_config({"catalog": db.path, "inputs": [options | expand]}))
            sources[each.number] = configs[-1].sources[0]
    if not sources:
        raise ConfigError("there is nothing to verify: no run has catalogued these sources")
    return configs[0], sources


class _Verifier:
    def __init__(
        self,
        store: AssetStore,
        sources: dict[int, Source],
        max_bytes: int | None,
        progress: Callable[[Verification], None] | None,
    ) -> None:
        self._store, self._sources, self._progress = store, sources, progress
        self._indexes = {number: index for index, number in enumerate(sources)}
        self._budget = float("inf") if max_bytes is None else max_bytes
        self.result = Verification()
        self._running: dict[int, tuple[str, StoredAsset, int]] = {}
        self._done: list[tuple[str, StoredAsset, bytes]] = []
        self._commit_at = time.monotonic() + _SECONDS_TO_COMMIT

    def run(self, config: Config, workers: int, seqs: Sequence[int]) -> None:
        sources = list(self._sources.values())
        versions = {("input", s.input_name): code_version("input", s.input_name) for s in sources}
        spools = [source.archives.spool for source in sources if source.archives]
        with shared(spools, workers), closing(config.executor) as executor:
            capacity = executor.start(
                Setup(payload(sources, workers), workers, config.timeout, versions)
            )
            dispatcher = Dispatcher(executor, capacity, lambda *_: [], self._receive)
            try:
                for task in self._tasks(seqs):
                    dispatcher.add(task)
                    while dispatcher.room <= 0:
                        dispatcher.wait()
                while dispatcher.is_busy:
                    dispatcher.wait()
            finally:
                self._commit()

    def _tasks(self, seqs: Sequence[int]) -> Iterator[WorkTask]:
        task, weight = WorkTask(0, "verify", []), 0
        for index, job, size in self._jobs(seqs):
            is_full = weight + size > _BYTES_IN_BATCH or len(task.jobs) >= _FILES_IN_BATCH
            if task.jobs and (is_full or index != task.source):
                yield task
                task, weight = WorkTask(index, "verify", []), 0
            task.source, weight = index, weight + size
            task.jobs.append(job)
        if task.jobs:
            yield task

    def _jobs(self, seqs: Sequence[int]) -> Iterator[tuple[int, AssetJob, int]]:
        store, result = self._store, self.result
        for some in batched(seqs):
            found = {asset.seq: (folder, asset) for folder, asset in store.numbered(some)}
            for folder, asset in filter(None, map(found.get, some)):
                members = (asset.source, *store.db.source_sets[asset.sources])
                number = next((each for each in members if each in self._sources), None)
                entry, packed = unpack_entry(asset.name, asset.entry), store.step_cache(asset)
                cache = decode_cache(packed) if packed else None
                if number is None:  # A run has just taken it from these sources.
                    continue
                if entry.is_offline and not self._sources[number].read_offline:
                    result.offline += 1
                elif not (cache and cache.fixity and cache.fixity.digests):
                    result.no_checksum += 1
                elif self._budget <= 0:
                    result.left += 1
                else:
                    size = cache.fingerprint[0] or 0
                    self._budget -= size
                    self._running[asset.seq] = folder + asset.name, asset, size
                    job = AssetJob(folder, entry, packed, number=asset.seq)
                    yield self._indexes[number], job, size

    def _receive(self, _: WorkTask, work: Work) -> None:
        result = self.result
        for seq, (outcome, detail) in work.values:
            uri, asset, size = self._running.pop(seq)
            if outcome == "failed":
                result.findings.append(FindingRecord("unreadable", detail, uri))
                continue
            setattr(result, outcome, getattr(result, outcome) + 1)
            if outcome == "verified":
                result.bytes_read += size
                self._done.append((uri, asset, detail))
        if time.monotonic() > self._commit_at:
            self._commit()
        if self._progress:
            self._progress(result)

    def _commit(self) -> None:
        store, done, self._done = self._store, self._done, []
        with store.db.writing():
            note_verified(store.db, (asset.born for _, asset, _ in done), time.time())
            for uri, asset, changed_cache in done:
                if changed_cache:
                    store_fixity(store, uri, asset, decode_cache(changed_cache))
        self._commit_at = time.monotonic() + _SECONDS_TO_COMMIT

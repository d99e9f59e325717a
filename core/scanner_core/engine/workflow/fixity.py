"""Decides whether an asset's hash can be trusted: by its past, and by what manifests state."""

import hashlib
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Sequence
from typing import NamedTuple

from scanner_core.api.asset import Facets
from scanner_core.api.extraction import ExtractionMethod
from scanner_core.api.findings import Finding
from scanner_core.api.inputs import Storage
from scanner_core.engine.workflow.asset import AssetState
from scanner_core.engine.workflow.step_cache import Fixity, fingerprint, fit_time, is_same

CHECKSUM, MISSING = "checksum", "missing"
_BLOCK = 1 << 20
_KEEP_SECONDS, _KEEP_SECONDS_IN_DOUBT = 600, 2


class StatedHash(NamedTuple):
    """The hash that another file states for an asset."""

    algorithm: str
    hexdigest: str
    """Empty if the file should state one, and does not."""
    stated_in: str
    """The name of that file."""


StatedHashes = Callable[[str, str], Sequence[StatedHash]]
"""Takes an asset's URI and its source's root."""


class HashMethod(ExtractionMethod, ABC):
    """An extraction method whose one facet is `asset.hexdigest(algorithm)`.

    The engine reports the finding `checksum` for it, and withholds a hash that is in dispute.
    """

    algorithm: str

    @staticmethod
    @abstractmethod
    def manifest_reader(storage: Storage) -> StatedHashes:
        """Return a function that looks up stated hashes. It may cache what it reads."""

    @staticmethod
    @abstractmethod
    def covered_by(folder: str, name: str) -> str | None:
        """If a file is a sidecar or manifest, return the prefix of the URIs that it covers.

        Where that prefix has only such files, the file is taken to cover its whole folder.
        """

    @staticmethod
    def missing_files(reader: StatedHashes, folder: str, name: str) -> Sequence[str]:
        """Return the paths that a sidecar or manifest lists, and that are not below its folder.

        `reader` is what `manifest_reader` returned.
        """
        return ()


def checked_hash(
    plugin: HashMethod,
    key: str,
    cached: Callable[[AssetState, Facets], Facets],
    asset: AssetState,
    facets: Facets,
) -> Facets:
    """Run a hash method, whose results are cached under `key`, and judge its hash."""
    cache, earlier, algorithm = asset.load_cache(), asset.earlier, plugin.algorithm
    if asset.is_store:
        return cached(asset, facets)
    fixity = cache.fixity = cache.fixity or Fixity()
    was = earlier.results.get(key) if earlier and not earlier.fixity else None
    if was and was.facets and earlier and earlier.is_unmodified(cache.fingerprint):
        # A release that kept no fixity has still left its hash in the step cache.
        fixity.trusted = {algorithm: _only_value(was.facets)}
    is_cached = key in cache.results or not all(each.version for each in cache.results.values())
    has_bytes = asset.storage is not None and not asset.is_offline
    if has_bytes and (not is_cached or fixity.disputes or fixity.missing or asset.has_new_manifest):
        _compare(type(plugin), asset, fixity, [] if is_cached else [algorithm])
    found = cached(asset, facets)
    if not (hexdigest := _only_value(found)):
        return found
    hexdigest = fixity.digests.setdefault(algorithm, hexdigest)
    asset.findings += findings_of(fixity)
    asset.is_volatile |= bool(fixity.disputes or fixity.missing)  # Another file may settle it.
    asset.is_disputed = fixity.is_in_dispute
    good = fixity.trusted.get(algorithm) if asset.is_disputed else hexdigest
    return dict.fromkeys(found, good) if good else {}


def verify_asset(method: type[HashMethod], asset: AssetState, tick: Callable[[], None]) -> str:
    """Read an asset again, update `asset.earlier.fixity`, and return what became of it."""
    cache = asset.cache = asset.earlier
    if not (cache and cache.fixity and asset.storage):
        return "no_checksum"
    now = fit_time(asset.storage.stat(asset.uri))
    if now.is_offline and not asset.read_offline:
        return "offline"
    if not is_same(cache.fingerprint, fingerprint(now), trust_mtime=True):
        return "modified"
    algorithms, fixity = list(cache.fixity.digests), cache.fixity.before_reading()
    asset.is_offline = False
    _compare(method, asset, fixity, algorithms, tick)
    if any(fixity.digests[name] != was for name, was in cache.fixity.digests.items()):
        cache.results, cache.sha1 = {}, ""  # They are of other content.
    cache.fixity = fixity
    return "verified"


def findings_of(fixity: Fixity) -> tuple[Finding, ...]:
    return (
        *(Finding(CHECKSUM, message) for message in fixity.disputes),
        *(Finding(MISSING, f"it lists {path}, which is missing") for path in fixity.missing),
    )


def _only_value(facets: Facets | None) -> str:
    return str(next(iter((facets or {}).values()), ""))


def _compare(
    method: type[HashMethod],
    asset: AssetState,
    fixity: Fixity,
    algorithms: Collection[str],
    tick: Callable[[], None] = lambda: None,
) -> None:
    """Compute the hashes that are missing in one pass, and set the disputes."""
    # A cached manifest may be out of date, so a mismatch is confirmed with a fresher one.
    for most_seconds in (_KEEP_SECONDS, _KEEP_SECONDS_IN_DOUBT):
        read = _reader.of(method, asset, most_seconds)
        stated = read(asset.uri, asset.root)
        wanted = {*algorithms, *fixity.trusted, *(each.algorithm for each in stated)}
        if missing := sorted(wanted - fixity.digests.keys()):
            fixity.digests = fixity.digests | _hash_all(asset, missing, tick)
        wrong = [each for each in stated if each.hexdigest != fixity.digests[each.algorithm]]
        if method.covered_by(asset.folder, asset.name):
            paths = method.missing_files(read, asset.folder, asset.name)
            fixity.missing = [path for path in paths if not asset.is_private_related(path)]
        if not (wrong or fixity.missing):
            break
    asset.digests = now = fixity.digests
    disputes = [
        f"its {each.algorithm} is {now[each.algorithm]}, but {each.stated_in} states "
        f"{each.hexdigest or 'no hash that can be read'}"
        for each in wrong
    ]
    changed = [
        f"its content changed under the same size and mtime: its {name} was {was}, "
        f"and is now {now[name]}"
        for name, was in sorted(fixity.trusted.items(), reverse=True)
        if was != now[name]
    ][:1]
    fixity.disputes = changed + disputes
    if not fixity.is_in_dispute:
        fixity.trusted, fixity.disputes = {}, disputes
    fixity.accepted = [each for each in fixity.accepted if each in fixity.disputes]


def _hash_all(
    asset: AssetState, algorithms: Sequence[str], tick: Callable[[], None]
) -> dict[str, str]:
    hashers = {name: hashlib.new(name, usedforsecurity=False) for name in algorithms}
    size = _BLOCK if asset.size is None else min(_BLOCK, asset.size + 4096)
    asset.may_read = True
    try:
        with asset.open() as file:
            while block := file.read(size):
                tick()
                for hasher in hashers.values():
                    hasher.update(block)
    finally:
        asset.may_read = False
    return {name: hasher.hexdigest() for name, hasher in hashers.items()}


class _CurrentReader:
    """Keeps a worker's manifest reader between batches, since a manifest may be very large."""

    _key: tuple[type[HashMethod], Storage] | None = None
    _made = 0.0

    def of(self, method: type[HashMethod], asset: AssetState, most_seconds: int) -> StatedHashes:
        assert asset.storage
        is_same_source = self._key and self._key[0] is method and self._key[1] is asset.storage
        if not is_same_source or time.monotonic() - self._made > most_seconds:
            self._key, self._made = (method, asset.storage), time.monotonic()
            self._read = method.manifest_reader(asset.storage)
        return self._read


_reader = _CurrentReader()

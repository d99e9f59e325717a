"""Runs indexers on the contents that have no cached result, reading each content once."""

import hashlib
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from typing import Any

import attrs
import msgspec

from scanner_core.api.asset import Facets
from scanner_core.api.errors import ScannerError, TransientError
from scanner_core.api.findings import Finding
from scanner_core.api.ids import digest, number_for
from scanner_core.api.indexers import Content, Indexer
from scanner_core.api.plain import plain
from scanner_core.engine.workflow.asset import AssetState
from scanner_core.engine.workflow.configured import ConfiguredPlugin
from scanner_core.engine.workflow.format1_keys import is_format1_current
from scanner_core.engine.workflow.position import WHOLE_BATCH, Position

_BYTES_AT_ONCE = 32_000_000

Configured = ConfiguredPlugin[Indexer]


class IndexResult(msgspec.Struct, array_like=True):
    """What one indexer made of one content."""

    sha1: str
    key: str
    """Identifies the indexer, its options, the name's variant and the indexers that it needs."""
    version: str
    """Empty for a result from catalog format 1."""
    facts: Facets
    findings: list[Finding] = []
    attachments: dict[str, bytes] = {}


@attrs.define
class _Subject:
    asset: AssetState
    sha1: str
    keys: dict[str, tuple[str, str]] = attrs.Factory(dict)
    """The key and version of each indexer that applies to the file's name."""
    format1_keys: dict[str, str] = attrs.Factory(dict)
    results: dict[str, IndexResult] = attrs.Factory(dict)
    data: bytes | None = None


class Indexing:
    """One batch's way through its indexers."""

    def __init__(self, cached: Iterable[IndexResult], position: Position) -> None:
        self._known = {(each.sha1, each.key): each for each in cached}
        self._has_format1 = not all(each.version for each in self._known.values())
        self._position = position
        self.new: list[IndexResult] = []
        self.indexed: set[str] = set()
        """The contents on which an indexer ran."""

    def run(self, indexers: Sequence[Configured], assets: Sequence[AssetState]) -> None:
        """Add the SHA-1 and the indexers' facts to the facets of hashed assets."""
        for subjects in _chunks(assets):
            for indexer in indexers:
                self._position.move(number_for(indexer.key), WHOLE_BATCH)
                self._index(indexer, indexers, subjects)
            for subject in subjects:
                _apply(subject, indexers)

    def _index(
        self, indexer: Configured, indexers: Sequence[Configured], subjects: list[_Subject]
    ) -> None:
        wanted: dict[tuple[str, str], tuple[Content, list[_Subject]]] = {}
        for subject in subjects:
            try:
                if self._needs_indexing(indexer, subject):
                    key = subject.sha1, subject.keys[indexer.name][0]
                    if key in wanted:
                        wanted[key][1].append(subject)
                    elif isinstance(found := _content(indexer, indexers, subject), Content):
                        wanted[key] = found, [subject]
                    else:
                        self._store(indexer, [subject], found)
            except Exception as error:
                subject.asset.fail(indexer.name, error)
        results = _call(indexer.plugin, [content for content, _ in wanted.values()])
        for (content, waiting), result in zip(wanted.values(), results, strict=True):
            if isinstance(result, BaseException):
                for subject in waiting:
                    subject.asset.fail(indexer.name, result)
            else:
                given = _needed_attachments(indexer, waiting[0])
                made = {k: v for k, v in content.attachments.items() if given.get(k) is not v}
                self._store(indexer, waiting, result, content.findings, made)

    def _needs_indexing(self, indexer: Configured, subject: _Subject) -> bool:
        """Return False if the indexer skips the file, or the subject now has a cached result."""
        asset, name, needs = subject.asset, indexer.name, indexer.plugin.needs
        if not all(each in subject.results for each in needs):
            return False
        if (variant := indexer.plugin.variant(asset.name)) is None:
            return False
        needed = [subject.keys[each] for each in needs]
        key = _digest(indexer.key, variant, tuple(key for key, _ in needed))
        version = _digest(indexer.version, "", tuple(version for _, version in needed))
        subject.keys[name] = key, version
        result = self._known.get((subject.sha1, key))
        if self._has_format1:
            old_needed = tuple(subject.format1_keys[each] for each in needs)
            old_key = subject.format1_keys[name] = _digest(indexer.format1_key, variant, old_needed)
            if not result and (old := self._known.get((subject.sha1, old_key))):
                now = version if is_format1_current(indexer.plugin) else "format 1"
                result = self._known[old.sha1, key] = IndexResult(old.sha1, key, now, old.facts)
                self.new.append(result)
        if result and (result.version == version or asset.storage is None or asset.is_offline):
            asset.used_expired |= result.version != version
            subject.results[name] = result
            return False
        return not (asset.blocked and asset.is_blocked(number_for(indexer.key), name))

    def _store(
        self,
        indexer: Configured,
        subjects: Sequence[_Subject],
        facts: Facets,
        findings: Sequence[Finding] = (),
        attachments: dict[str, bytes] | None = None,
    ) -> None:
        sha1, (key, version) = subjects[0].sha1, subjects[0].keys[indexer.name]
        result = IndexResult(sha1, key, version, facts, list(findings), attachments or {})
        self._known[sha1, key] = result
        self.new.append(result)
        self.indexed.add(sha1)
        for subject in subjects:
            subject.results[indexer.name] = result


@lru_cache(maxsize=4096)
def _digest(own: str, variant: str, needed: tuple[str, ...]) -> str:
    return digest(own, variant, needed)[:16]


def _chunks(assets: Sequence[AssetState]) -> Iterator[list[_Subject]]:
    chunk, size = [], 0
    for asset in assets:
        chunk.append(_Subject(asset, asset.load_cache().sha1))
        if (size := size + (asset.size or 0)) > _BYTES_AT_ONCE:
            yield chunk
            chunk, size = [], 0
    yield chunk


def _apply(subject: _Subject, indexers: Sequence[Configured]) -> None:
    asset = subject.asset
    facets = asset.facets
    facets["sha1"] = subject.sha1
    for result in subject.results.values():
        skipped = facets.get("skipped", {}) | result.facts.get("skipped", {})
        facets.update(result.facts | ({"skipped": skipped} if skipped else {}))
        asset.findings += tuple(result.findings)
        for name, why in result.facts.get("skipped", {}).items():
            asset.report("skipped", f"the indexer '{name}' skipped it: {why}")
        if asset.plan.late_steps:
            asset.attachments = {**asset.attachments, **result.attachments}
    if asset.tracer:
        asset.tracer.after_indexers(indexers, {n: r.facts for n, r in subject.results.items()})


def _needed_attachments(indexer: Configured, subject: _Subject) -> dict[str, bytes]:
    results = [subject.results[name] for name in indexer.plugin.needs]
    return {name: data for result in results for name, data in result.attachments.items()}


def _content(
    indexer: Configured, indexers: Sequence[Configured], subject: _Subject
) -> Content | Facets:
    """Return what to index, or the facts where they are clear without indexing."""
    plugin, asset = indexer.plugin, subject.asset
    facts = {k: v for name in plugin.needs for k, v in subject.results[name].facts.items()}
    if not plugin.wants(facts):
        return {}
    too_large = {"skipped": {indexer.name: f"larger than {plugin.max_size:,} bytes"}}
    if (asset.size or 0) > plugin.max_size and not plugin.reads_head:
        return too_large
    if subject.data is None:
        subject.data = _read(subject, [each.plugin for each in indexers])
    if len(subject.data) > plugin.max_size and not plugin.reads_head:
        return too_large
    return Content(
        subject.sha1,
        asset.size or len(subject.data),
        subject.data[: plugin.max_size],
        plugin.variant(asset.name) or "",
        facts,
        _needed_attachments(indexer, subject),
    )


def _read(subject: _Subject, indexers: Sequence[Indexer]) -> bytes:
    asset, size = subject.asset, subject.asset.size or 0
    limit = max(each.max_size for each in indexers if each.reads_head or size <= each.max_size)
    asset.may_read = True
    try:
        data = asset.head(limit + 1)
    finally:
        asset.may_read = False
    # Facts cached under the wrong SHA-1 would spread to every other copy of that content.
    if len(data) <= limit and hashlib.sha1(data, usedforsecurity=False).hexdigest() != subject.sha1:
        raise TransientError("the file changed while it was being read")
    return data


def _call(indexer: Indexer, contents: list[Content]) -> Sequence[Facets | BaseException]:
    if not contents:
        return []
    try:
        results = [_checked(result) for result in indexer.index(contents)]
        if len(results) != len(contents):
            raise ScannerError(f"it returned {len(results)} results for {len(contents)} contents")
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # A panic in a Rust library is no Exception.
        if len(contents) == 1:
            return [error]
        # Only the content to blame should fail.
        for content in contents:
            content.findings.clear()
        return [_call(indexer, [content])[0] for content in contents]
    return results


def _checked(result: Any) -> Facets | Exception:
    if isinstance(result, Exception):
        return result
    if not isinstance(result, dict | None):
        return ScannerError(f"it returned a {type(result).__name__}, not a dict")
    facts: Facets = plain(result or {})
    return facts

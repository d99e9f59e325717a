"""Runs one step on one asset, from the step cache where possible."""

from collections.abc import Callable
from functools import partial

from scanner_core.api.asset import Facets
from scanner_core.api.errors import Drop
from scanner_core.api.extraction import ExtractionMethod
from scanner_core.api.ids import as_text, digest
from scanner_core.api.plain import plain
from scanner_core.engine.workflow.asset import AssetState
from scanner_core.engine.workflow.configured import ConfiguredPlugin, Step
from scanner_core.engine.workflow.fixity import HashMethod, checked_hash
from scanner_core.engine.workflow.format1_keys import is_format1_current
from scanner_core.engine.workflow.step_cache import (
    NO_FINGERPRINT,
    CachedResult,
    StepCache,
    fingerprint,
    fingerprint_if_found,
    is_same,
)

StepFunction = Callable[[AssetState], None]
"""Changes the asset's facets, records its failures, and may raise `Drop`."""
Method = ConfiguredPlugin[ExtractionMethod]
_ARCHIVE = "/"
"""Among a member's related files, it stands for all of them, so the archive need not be opened."""


def compile_step(step: Step) -> StepFunction:
    before = [(each.name, _function(each)) for each in step.before]
    after = [(each.name, _function(each)) for each in step.after]
    method_name, method = step.method.name, _function(step.method)
    only, nest, optional = step.only and step.only.search, step.nest[::-1], step.optional
    subject, reads = step.subject, step.method.plugin.reads_content

    def run(asset: AssetState) -> None:
        if only and not only(asset.uri):
            return
        if optional and fingerprint(asset.entry) == NO_FINGERPRINT:
            return
        usual_subject, name = asset.subject, method_name
        given = facets = asset.facets
        found: Facets | None = None
        if subject:
            asset.subject = "" if facets.get(subject) is None else as_text(facets[subject])
        try:
            for name, call in before:  # noqa: B007 - a failure is listed under the name
                if more := call(asset, given):
                    given = given | more
            name = method_name
            found = method(asset, given)
            if asset.tracer:
                asset.tracer.method_returned(found)
            if found and after:
                found = dict(found)
                for name, call in after:  # noqa: B007
                    if more := call(asset, found):
                        found.update(more)
        except (Drop, KeyboardInterrupt):
            raise
        except BaseException as error:  # Also an exit, a cancelled task or a Rust panic.
            asset.fail(name, error)
        if before or subject:
            asset.subject = usual_subject
        if not isinstance(found, dict):
            if found is not None:
                asset.fail(name, TypeError(f"it returned a {type(found).__name__}, not a dict"))
        elif not nest:
            if not facets.keys().isdisjoint(found):
                for key, value in found.items():
                    old = facets.get(key, "")
                    if type(old) is str and old and (type(value) is not str or old != value):
                        asset.overwritten += (key,)
            asset.steps.append((method_name, reads, found))
            facets.update(found)
        elif found:
            for key in nest:
                found = {key: found}
            _merge(facets, found)

    return run


def _function(method: Method) -> Callable[[AssetState, Facets], Facets | None]:
    if isinstance(method.plugin, HashMethod):
        return partial(checked_hash, method.plugin, method.key, partial(_cached, method))
    return partial(_cached, method) if method.plugin.reads_content else method.plugin.extract


def _merge(facets: Facets, nested: Facets) -> None:
    for key, value in nested.items():
        if isinstance(value, dict) and isinstance(facets.get(key), dict):
            facets[key] = dict(facets[key])
            _merge(facets[key], value)
        else:
            facets[key] = value


def _cached(method: Method, asset: AssetState, facets: Facets) -> Facets:
    """Call a method that reads content, unless it has a valid cached result."""
    plugin, cache = method.plugin, asset.load_cache()
    given = {name: plain(facets[name]) for name in plugin.reads_facets() if name in facets}
    context: tuple[object, ...]
    context = given, asset.subject != asset.uri and asset.subject, plugin.reads_root and asset.root
    if plugin.needs:  # It may have read their attachments.
        context += tuple(each.digest for each in asset.plan.indexers if each.name in plugin.needs)
    key = digest(method.key, context)[:16] if any(context) else method.key
    result = cache.results.pop(key, None) or _from_format1(method, cache, context)
    if result and result.related and _has_read_private_file(asset, result):
        result = None
    if result and (asset.storage is None or asset.is_offline):
        asset.used_expired |= result.version != method.version
    elif not (result and result.version == method.version and _related_are_same(asset, result)):
        result = _extract(method, asset, given)
    cache.results[key] = result  # The most recently used come last.
    if result.related and not asset.archive_digest:
        asset.is_volatile = True
    elif result.related and asset.storage and not asset.is_offline:
        result.related[_ARCHIVE] = None, None, asset.archive_digest
    asset.was_recognised = bool(asset.was_recognised or result.facets or result.findings)
    asset.findings += tuple(result.findings)
    if result.facets is None:
        raise Drop
    return result.facets


def _extract(method: Method, asset: AssetState, given: Facets) -> CachedResult:
    facets, findings = asset.facets, asset.findings
    asset.facets, asset.findings, asset.related, asset.may_read = given, (), None, True
    try:
        try:
            found = plain(dict(method.plugin.extract(asset, given) or {}))
        except Drop:
            found = None
        return CachedResult(found, method.version, asset.related or {}, list(asset.findings))
    finally:
        asset.facets, asset.findings, asset.may_read = facets, findings, False


def _has_read_private_file(asset: AssetState, result: CachedResult) -> bool:
    read = (name for name, found in result.related.items() if found and name != _ARCHIVE)
    return any(map(asset.is_private_related, read))


def _related_are_same(asset: AssetState, result: CachedResult) -> bool:
    if result.related.pop(_ARCHIVE, None) == (None, None, asset.archive_digest):
        return True
    for name, old in result.related.items():
        entry = asset.stat_related(name)
        new = fingerprint_if_found(entry)
        if not is_same(old, new, asset.trust_mtime or bool(entry and entry.is_offline)):
            return False
        result.related[name] = new
    return True


def _from_format1(
    method: Method, cache: StepCache, context: tuple[object, ...]
) -> CachedResult | None:
    if all(each.version for each in cache.results.values()):
        return None
    key = digest(method.format1_key, context) if any(context) else method.format1_key
    if result := cache.results.pop(key, None):
        result.version = method.version if is_format1_current(method.plugin) else "format 1"
    return result

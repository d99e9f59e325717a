"""Finds the presets that may read an asset: by its name, then by its first bytes."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from scanner_core.api.findings import Finding
from scanner_core.api.ids import digest
from scanner_core.engine import registry
from scanner_core.engine.workflow.archive_storage import ArchiveStorage
from scanner_core.engine.workflow.asset import AssetState
from scanner_core.engine.workflow.failures import NoBytes
from scanner_core.engine.workflow.plan import Plan
from scanner_core.engine.workflow.planner import PlanChoice
from scanner_core.engine.workflow.position import READING, Position
from scanner_core.engine.workflow.step_cache import CachedResult

HEAD_BYTES = 4096
_CACHE_KEY = "signature"


def candidates(
    asset: AssetState, choice: PlanChoice, position: Position, archives: ArchiveStorage | None
) -> Iterator[Plan]:
    """Yield plans until the caller stops at one that accepts the asset. The last has no preset."""
    named: list[Plan] = []
    for plan in choice.each_claimant(asset.uri, asset.is_store):
        named.append(plan)
        if _may_have_rivals(choice):
            rivals = choice.claimants(asset.uri, asset.is_store)[len(named) :]
            asset.findings += _rivalry(plan, tuple(rivals))
        yield plan
    if not asset.is_store and choice.plan.is_only_a_sidecar(asset.name):
        yield choice.plan.without_series
        return
    is_unclear = named or choice.plan.is_unclear(asset.uri)
    may_read = choice.plan.unclear_names and asset.entry.size and not asset.entry.error
    if is_unclear and may_read and choice.signatures and choice.plan.categorise(asset):
        position.step = READING
        yield from (each for each in _by_signature(asset, choice) if each not in named)
    if not (archives and archives.format_of(asset.uri)):
        suffix = asset.fields().get("extension", "").lower()
        asset.findings += (Finding("unrecognised", "no installed preset reads this file", suffix),)
    yield choice.plan


def _by_signature(asset: AssetState, choice: PlanChoice) -> Sequence[Plan]:
    if asset.is_blocked(READING, "read"):
        return []
    cache, version = asset.load_cache(), _version(choice)
    result = cache.results.get(_CACHE_KEY)
    if result is None or (result.version != version and asset.storage and not asset.is_offline):
        asset.may_read = True
        try:
            head = asset.head(HEAD_BYTES).decode("latin-1")
        except NoBytes:
            asset.is_volatile = True  # The next scan looks.
            return []
        except Exception as error:
            asset.fail("read", error)
            return []
        finally:
            asset.may_read = False
        names = [plan.chain[-1].name for pattern, plan in choice.signatures if pattern.match(head)]
        result = cache.results[_CACHE_KEY] = CachedResult(dict.fromkeys(names), version)
    return [plan for _, plan in choice.signatures if plan.chain[-1].name in (result.facets or ())]


@lru_cache(maxsize=16)
def _version(choice: PlanChoice) -> str:
    return digest([(plan.chain[-1].name, each.pattern) for each, plan in choice.signatures])[:12]


@lru_cache(maxsize=16)
def _may_have_rivals(choice: PlanChoice) -> bool:
    return not {plan.chain[-1].name for plan in choice.presets} <= _made_to_go_together()


@lru_cache(maxsize=256)
def _rivalry(winner: Plan, rivals: tuple[Plan, ...]) -> tuple[Finding, ...]:
    """Report a preset that takes a file from another, unless the two were made to go together."""
    name, together = winner.chain[-1].name, _made_to_go_together()
    return tuple(
        Finding("claimed_twice", f"the preset '{name}' was used, and not '{other}'", other)
        for rival in rivals
        if rival.may_decline == winner.may_decline
        and not {name, other := rival.chain[-1].name} <= together
    )


def _made_to_go_together() -> set[str]:
    hinted = {name for hint in registry.hints() for name in hint.plugins}
    return hinted | set(filter(_is_built_in, registry.installed_plugins("workflow")))


def _is_built_in(preset: str) -> bool:
    return bool(registry.entry_points("workflow", f"scanner-core:{preset}"))

"""Takes one asset through its workflow, and notes what each step does to it."""

import re
from collections.abc import Iterable, Mapping, MutableSequence
from itertools import pairwise
from typing import Any, Literal, cast

import attrs
import msgspec

from scanner_core.errors import ScannerError
from scanner_core.hooks.aggregators import Body
from scanner_core.hooks.extraction import ExtractionMethod, Facets
from scanner_core.options import options_of
from scanner_core.values.ids import as_text
from scanner_core.values.plain import plain
from scanner_core.values.uris import split_uri
from scanner_core.workflow.asset import Asset, Failure
from scanner_core.workflow.description import Description
from scanner_core.workflow.indexing import Indexing, identify
from scanner_core.workflow.plan import OUTSIDE_STEPS, Plan
from scanner_core.workflow.records import place
from scanner_core.workflow.source import Source
from scanner_core.workflow.tools import Step

Outcome = Literal["matched", "missed", "skipped", "failed", "dropped"]


class Effect(msgspec.Struct):
    """What a step, an indexer or a section such as `defaults` did."""

    name: str
    where: str
    outcome: Outcome
    gave: Facets = {}
    removed: list[str] = []
    digest: str = ""
    """Tells steps apart. A section has none."""
    missed: tuple[str, str] | None = None
    """A pattern that was not found, and the text that was searched."""


class Trace(msgspec.Struct):
    uri: str
    workflows: list[tuple[str, str]]
    """The name and file of each description that applies, from the top down."""
    state: Literal["kept", "hidden", "dropped"] = "kept"
    effects: list[Effect] = []
    failures: list[Failure] = []
    findings: list[tuple[str, str]] = []
    origins: dict[str, str] = {}
    """The file and line that last gave each facet."""
    record: Body = {}
    group: str = ""
    """The aggregator's key."""
    aggregation_facets: tuple[str, ...] = ()
    is_companion: bool = False

    @property
    def facets(self) -> Facets:
        """The record's properties, and its box."""
        box = {"bbox": self.record["bbox"]} if "bbox" in self.record else {}
        return {**self.record.get("properties", {}), **box}

    @property
    def lacks(self) -> list[str]:
        return [name for name in self.aggregation_facets if self.facets.get(name) is None]


def trace(
    source: Source,
    asset: Asset,
    marker: MutableSequence[int] | None = None,
    blocked: Mapping[int, Failure] | None = None,
) -> Trace:
    """Run an asset's workflow in this process. `marker` and `blocked` are as for `Plan.extract`."""
    plan = source.plan(split_uri(asset.uri)[0], asset.entry)
    return _Tracer(plan, asset, source.where).run(marker or [0], blocked or {})


class _Spy:
    """Stands in for a step's method, since the facets alone do not show that it matched."""

    def __init__(self, method: ExtractionMethod) -> None:
        self._method = method
        self.subject: str | None = None
        self.result: Facets | None = None

    def __getattr__(self, name: str) -> Any:
        return getattr(self._method, name)

    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        self.subject = asset.subject
        self.result = self._method.extract(asset, facets)
        return self.result

    def missed(self) -> tuple[str, str] | None:
        method: Any = self._method
        if self.subject is not None and not method.reads_content:
            for option in options_of(method.__class__):
                pattern = getattr(method, option.name, None)
                if isinstance(pattern, re.Pattern) and not pattern.search(self.subject):
                    return pattern.pattern, self.subject
        return None


class _Tracer:
    def __init__(self, plan: Plan, asset: Asset, source_where: str) -> None:
        self._plan, self._asset, self._source_where = plan, asset, source_where
        self._trace = Trace(asset.uri, [(each.name, str(each.file or "")) for each in plan.chain])
        self._before: Facets = {}
        self._failures = self._steps_done = 0

    def run(self, marker: MutableSequence[int], blocked: Mapping[int, Failure]) -> Trace:
        plan, asset, found = self._plan, self._asset, self._trace
        if not plan.categorise(asset):
            found.state = "hidden"
            return found
        self._prepare(blocked.get(OUTSIDE_STEPS))
        steps = [_spied(step) for step in plan.steps]
        spied = Plan([Description("", defaults=plan.defaults, steps=steps)])
        if spied.extract(asset, None, marker, blocked, self._watch):
            self._index(marker, blocked)
            plan.finish(asset, self._watch)
            placed = place(asset, plan)
            found.record, found.is_companion = plain(placed.body), bool(placed.companion)
            found.group, found.aggregation_facets = placed.group, plan.grouping.aggregation_facets
        else:
            found.state, method = "dropped", steps[self._steps_done].method
            digest = steps[self._steps_done].digest
            found.effects.append(Effect(method.name, method.where, "dropped", digest=digest))
        found.failures, found.findings = list(asset.failures), list(asset.findings)
        return found

    def _prepare(self, block: Failure | None) -> None:
        asset = self._asset
        try:
            if block:
                asset.failures += (block,)
            elif asset.entry.error:
                raise ScannerError(asset.entry.error)
            elif self._plan.indexers and not asset.is_store:
                asset.may_read = True
                identify(asset, None)
        except Exception as error:
            asset.fail("read", error)
        asset.may_read = False

    def _watch(self, step: Step | str, asset: Asset) -> None:
        before, now = self._before, plain(asset.facets)
        changed = {key: now[key] for key in now if key not in before or before[key] != now[key]}
        if isinstance(step, str):
            self._section(step, changed, now)
        else:
            spy = cast("_Spy", step.method.plugin)
            outcome: Outcome = "missed"
            named = spy.result if isinstance(spy.result, dict) and not step.nest else {}
            gave = {key: now[key] for key in named if key in now} | changed
            removed = [key for key in before if key not in now]
            if len(asset.failures) > self._failures:
                outcome = "failed"
            elif gave or removed or (spy.result is not None and not spy.reads_content):
                outcome = "matched"
            elif spy.subject is None:
                outcome = "skipped"
            name, where = step.method.name, step.method.where
            self._note(Effect(name, where, outcome, gave, removed, step.digest, spy.missed()))
            self._steps_done += 1
        self._before, self._failures = now, len(asset.failures)

    def _section(self, section: str, changed: Facets, now: Facets) -> None:
        given: Iterable[str] = self._plan.overrides if section == "overrides" else changed
        for facet in given:
            links = [each for each in self._plan.chain if (section, facet) in each.origins]
            if section == "mappings":
                old = as_text(self._before.get(facet))
                links = [each for each in links if old in each.mappings[facet]] or links
            if section == "defaults" and facet in (self._asset.entry.facets or ()):
                self._note(Effect("input", self._source_where, "matched", {facet: now[facet]}))
            elif links:
                where = links[-1].origins[section, facet]
                self._note(Effect(section, where, "matched", {facet: now[facet]}))

    def _index(self, marker: MutableSequence[int], blocked: Mapping[int, Failure]) -> None:
        asset, tools, first = self._asset, self._plan.indexers, len(self._plan.steps)
        if not (tools and asset.saved and asset.saved.sha1):
            return

        starts: list[int] = []

        def mark(number: int) -> None:
            marker[0] = first + number
            starts.append(len(indexing.new))

        indexing = Indexing(tools, {}, mark, {n - first: why for n, why in blocked.items()})
        indexing.run([asset])
        marker[0] = OUTSIDE_STEPS
        results = list(indexing.new.values())
        self._trace.origins["sha1"] = tools[0].where
        for tool, (start, end) in zip(tools, pairwise([*starts, len(results)]), strict=False):
            facts = results[start] if end > start else None
            outcome: Outcome = "skipped" if facts is None or "skipped" in facts else "missed"
            if any(failure.step == tool.name for failure in asset.failures):
                outcome = "failed"
            elif facts and outcome == "missed":
                outcome = "matched"
            self._note(Effect(tool.name, tool.where, outcome, facts or {}, digest=tool.digest))
        self._before = plain(asset.facets)

    def _note(self, effect: Effect) -> None:
        self._trace.effects.append(effect)
        self._trace.origins |= dict.fromkeys(effect.gave, effect.where)


def _spied(step: Step) -> Step:
    spy: Any = _Spy(step.method.plugin)
    return attrs.evolve(step, method=attrs.evolve(step.method, plugin=spy))

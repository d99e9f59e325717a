"""Records what each step does to one asset, for `check`, `explain` and the testing kit."""

import re
from collections.abc import Iterable, Mapping, Sequence
from itertools import groupby
from typing import Any, Literal

import msgspec

from scanner_core.api.asset import Asset, Body, Facets
from scanner_core.api.errors import ScannerError
from scanner_core.api.findings import Finding
from scanner_core.api.ids import as_text
from scanner_core.api.options import options_of
from scanner_core.api.plain import plain
from scanner_core.api.uris import split_uri
from scanner_core.engine.workflow.asset import AssetState
from scanner_core.engine.workflow.configured import ConfiguredPlugin, Step
from scanner_core.engine.workflow.failures import Failure, reason_and_line, traceback_of
from scanner_core.engine.workflow.folding import Role, encode_body, fold, refuse_mixed
from scanner_core.engine.workflow.plan import Plan
from scanner_core.engine.workflow.position import Position
from scanner_core.engine.workflow.processing import Workflow
from scanner_core.engine.workflow.source import Source

Outcome = Literal["matched", "missed", "skipped", "failed", "dropped"]


class Effect(msgspec.Struct):
    """What a step, an indexer or a section such as `defaults` did to an asset."""

    name: str
    where: str
    outcome: Outcome
    gave: Facets = {}
    removed: list[str] = []
    digest: str = ""
    """Identifies a step or indexer. A section has none."""
    missed: tuple[str, str] | None = None
    """A pattern that was not found, and the text that was searched."""


class Trace(msgspec.Struct):
    """One asset's way through its workflow."""

    uri: str
    workflows: list[tuple[str, str]] = []
    """The name and file of each description that applies, from the top down."""
    state: str = "kept"
    """`kept`, `hidden` or `dropped`."""
    effects: list[Effect] = []
    failures: list[Failure] = []
    tracebacks: list[str] = []
    findings: list[Finding] = []
    origins: dict[str, str] = {}
    """The file and line that last set each facet."""
    record: Body = {}
    group: str = ""
    """The aggregator's key."""
    plan: int = 0
    """Identifies the merged descriptions."""
    aggregation_facets: tuple[str, ...] = ()
    is_companion: bool = False

    @property
    def facets(self) -> Facets:
        """The record's properties, and its box."""
        box = {"bbox": self.record["bbox"]} if "bbox" in self.record else {}
        return {**self.record.get("properties", {}), **box}

    @property
    def lacks(self) -> list[str]:
        """The aggregation facets that the asset does not have."""
        return [name for name in self.aggregation_facets if self.facets.get(name) is None]


def trace(source: Source, asset: Asset) -> Trace:
    """Run an asset's workflow in this process, and return what each step did. Writes nothing."""
    state = source.asset(split_uri(asset.uri)[0], asset.entry)
    state.tracer = Tracer(state, source.where)
    Workflow(source, "trace", Position(), ()).process([state])
    return state.tracer.result()


def aggregate_traces(
    source: Source, traces: Iterable[Trace]
) -> tuple[dict[str, Body], dict[str, str]]:
    """Fold traced assets into items. Return the items by id, and why each failed group failed."""
    groups: dict[str, list[Trace]] = {}
    for each in (each for each in traces if each.record):
        groups.setdefault(each.group, []).append(each)
    items, failures = dict[str, Body](), {}
    for group, members in groups.items():
        members.sort(key=lambda each: (each.record["item_id"], *split_uri(each.uri)))
        in_folder = source.choice(split_uri(members[0].uri)[0])
        choice = in_folder.named.get(members[0].uri, in_folder)
        plan = next(p for p in (choice.plan, *choice.presets) if p.key == members[0].plan)
        bodies = (msgspec.json.decode(encode_body(each.record)) for each in members)
        try:
            for id, same in groupby(members, lambda each: each.record["item_id"]):
                refuse_mixed(id, (each.aggregation_facets for each in same))
            for id, body in fold(plan.aggregator.plugin, plan.grouping, bodies).items():
                if id in items:
                    raise ScannerError(f"two groups make the item {id}")
                items[id] = msgspec.json.decode(body)
        except Exception as error:
            failures[group] = reason_and_line(error)
    return items, failures


class Tracer:
    """The workflow calls it as an asset goes through."""

    def __init__(self, asset: AssetState, source_where: str) -> None:
        self._asset, self._source_where = asset, source_where
        self._trace = Trace(asset.uri)

    def start(self, plan: Plan) -> None:
        """Called again if a preset declines the asset."""
        self._trace = Trace(self._asset.uri, tracebacks=self._trace.tracebacks)
        self._before: Facets = {}
        self._failures = len(self._asset.failures)
        self._call: tuple[str, Any] | None = None

    def method_returned(self, result: Any) -> None:
        self._call = self._asset.subject, result

    def failed(self, error: BaseException) -> None:
        self._trace.tracebacks.append(traceback_of(error))

    def after_step(self, step: Step) -> None:
        before, (now, changed) = self._before, self._changes()
        (subject, result), method = self._call or (None, None), step.method
        named = result if isinstance(result, dict) and not step.nest else {}
        gave = {key: now[key] for key in named if key in now} | changed
        removed = [key for key in before if key not in now]
        outcome: Outcome = "skipped" if subject is None else "missed"
        if len(self._asset.failures) > self._failures:
            outcome = "failed"
        elif gave or removed or (result is not None and not method.plugin.reads_content):
            outcome = "matched"
        missed = None if subject is None else _missed_pattern(method.plugin, subject)
        self._add(
            Effect(method.name, method.where, outcome, gave, removed, f"{step.number}", missed)
        )
        self._call, self._failures = None, len(self._asset.failures)

    def dropped_by(self, step: Step) -> None:
        self._add(Effect(step.method.name, step.method.where, "dropped", digest=f"{step.number}"))

    def after_section(self, section: str) -> None:
        before, (now, changed), plan = self._before, self._changes(), self._asset.plan
        facets: Iterable[str] = plan.overrides if section == "overrides" else changed
        for facet in facets:
            links = [each for each in plan.chain if (section, facet) in each.origins]
            if section == "mappings":
                old = as_text(before.get(facet))
                links = [each for each in links if old in each.mappings[facet]] or links
            if section == "defaults" and facet in (self._asset.entry.facets or ()):
                self._add(Effect("input", self._source_where, "matched", {facet: now[facet]}))
            elif links:
                where = links[-1].origins[section, facet]
                self._add(Effect(section, where, "matched", {facet: now[facet]}))

    def after_indexers(
        self, indexers: Sequence[ConfiguredPlugin[Any]], results: Mapping[str, Facets]
    ) -> None:
        self._trace.origins["sha1"] = indexers[0].where
        for each in indexers:
            facts = results.get(each.name)
            outcome: Outcome = "matched" if facts else "missed"
            if any(failure.step == each.name for failure in self._asset.failures):
                outcome = "failed"
            elif facts is None or "skipped" in facts:
                outcome = "skipped"
            self._add(Effect(each.name, each.where, outcome, facts or {}, digest=each.digest))
        self._changes()
        self._failures = len(self._asset.failures)

    def result(self) -> Trace:
        asset, found = self._asset, self._trace
        found.workflows = [(each.name, str(each.file or "")) for each in asset.plan.chain]
        found.state, found.plan = asset.outcome, asset.plan.key
        found.failures, found.findings = list(asset.failures), list(asset.findings)
        if placement := asset.placement:
            found.record, found.group = plain(placement.body), placement.group
            found.is_companion = placement.role >= Role.COMPANION_BY_STEM
            found.aggregation_facets = asset.plan.grouping.aggregation_facets
        return found

    def _changes(self) -> tuple[Facets, Facets]:
        """Return all facets, and those that have changed since the last call."""
        before = self._before
        now = self._before = plain(self._asset.facets)
        return now, {key: now[key] for key in now if key not in before or before[key] != now[key]}

    def _add(self, effect: Effect) -> None:
        self._trace.effects.append(effect)
        self._trace.origins |= dict.fromkeys(effect.gave, effect.where)


def _missed_pattern(method: Any, subject: str) -> tuple[str, str] | None:
    for option in () if method.reads_content else options_of(method.__class__):
        pattern = getattr(method, option.name, None)
        if isinstance(pattern, re.Pattern) and not pattern.search(subject):
            return pattern.pattern, subject
    return None

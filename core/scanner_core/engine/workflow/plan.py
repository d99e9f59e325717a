"""A plan is the descriptions that apply to an asset, merged and compiled once."""

import copy
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache
from typing import Any, TypeVar

from scanner_core.api.aggregators import Aggregator, Grouping
from scanner_core.api.ids import as_text, number_for
from scanner_core.api.options import settings
from scanner_core.engine.workflow.asset import AssetState
from scanner_core.engine.workflow.configured import ConfiguredPlugin, read_aggregator
from scanner_core.engine.workflow.description import Description
from scanner_core.engine.workflow.folding import PlanSummary
from scanner_core.engine.workflow.step_cache import SPARE_RESULTS
from scanner_core.engine.workflow.steps import compile_step
from scanner_core.engine.yaml_config.nodes import Node

T = TypeVar("T")

UNSORTED = "unsorted"
RECORDS_VERSION = 2
"""Increase it when the engine makes another record of the same results. No file is opened."""


class Plan:
    """Descriptions merged from the top down. `preset` is one that claimed the asset."""

    def __init__(self, chain: Sequence[Description], preset: Description | None = None) -> None:
        self.preset = preset
        self.chain = chain = [*chain, preset] if preset else chain
        self.categories = _unique(each for link in chain for each in link.categories)
        self.companions = _unique(each for link in chain for each in link.companions)
        self.steps = _unique((each for link in chain for each in link.steps), lambda s: s.number)
        # An indexer that a step only needs has default options, and yields to one that is named.
        indexers = {each.name: each for link in chain for each in link.needed_indexers}
        indexers |= {each.name: each for link in chain for each in link.indexers}
        self.indexers = list(indexers.values())
        self.defaults = _merged(link.defaults for link in chain)
        self.overrides = _merged(link.overrides for link in chain)
        self.templates = _merged(link.templates for link in chain)
        self.mappings = {
            facet: _merged(link.mappings.get(facet, {}) for link in chain)
            for facet in _merged(link.mappings for link in chain)
        }
        chosen = [link.aggregator for link in chain if link.aggregator]
        self.aggregator = chosen[-1] if chosen else _default_aggregator()
        self.grouping = Grouping(
            _collection_id(chain),
            tuple(_unique(name for link in chain for name in link.aggregation_facets)),
            tuple(_unique(name for link in chain for name in link.search_facets)),
            _merged(link.collection_fields for link in chain),
        )
        names = tuple(link.name for link in chain)
        options = settings(self.aggregator.plugin)
        self.summary = PlanSummary(names, self.grouping, self.aggregator.name, options)
        self.detects = any(link.detect for link in chain)
        self.unclear_names = _unique(link.unclear_names for link in chain if link.unclear_names)
        self.may_decline = bool(preset and not preset.aggregation_facets)

        vocabulary = _merged(link.vocabulary for link in chain)
        self.vocabulary = {facet: frozenset(values) for facet, values in vocabulary.items()}
        methods = [each.plugin for step in self.steps for each in step.methods]
        self.reads = bool(self.indexers) or any(each.reads_content for each in methods)
        self.most_results = len(methods) + SPARE_RESULTS
        self._uses_root = any(each.below_root for each in self.categories) or any(
            each.reads_root for each in methods
        )
        self.key = number_for(
            RECORDS_VERSION,
            vocabulary,
            [step.number for step in self.steps],
            [self.aggregator.digest, *(each.digest for each in self.indexers)],
            settings([self.categories, self.companions, self.templates, self.unclear_names]),
            [self.defaults, self.mappings, self.overrides, self.summary, self.detects],
        )
        compiled = [(step.number, step, compile_step(step)) for step in self.steps]
        first_late = next((n for n, step in enumerate(self.steps) if step.needs), len(compiled))
        self.early_steps, self.late_steps = compiled[:first_late], compiled[first_late:]
        """The steps that run before the indexers, and after them."""

    def at(self, root: str) -> "Plan":
        """Return the plan for one source's root, which is part of its key only if that matters."""
        if not self._uses_root:
            return self
        plan = copy.copy(self)
        plan.key = number_for(self.key, root)
        return plan

    def is_unclear(self, uri: str) -> bool:
        """Return whether the first bytes are read if no preset claims this name."""
        return any(each.search(uri) for each in self.unclear_names)

    def categorise(self, asset: AssetState) -> bool:
        """Set the asset's categories, and return whether it is visible."""
        labels: list[str] = []
        for each in self.categories:
            text = asset.uri[len(asset.root) :] if each.below_root else asset.uri
            if each.regex.search(text) and each.label not in labels:
                labels.append(each.label)
        asset.categories = labels or ("data",)
        return "hidden" not in labels

    def adjust(self, asset: AssetState) -> None:
        """Apply the mappings, overrides and templates."""
        facets, tracer = asset.facets, asset.tracer
        for facet, table in self.mappings.items():
            if isinstance(value := facets.get(facet), list):
                facets[facet] = [table.get(as_text(each), each) for each in value]
            elif value is not None:
                facets[facet] = table.get(as_text(value), value)
        if tracer:
            tracer.after_section("mappings")
        facets.update(self.overrides)
        if tracer:
            tracer.after_section("overrides")
        for facet, template in self.templates.items():
            if (text := template.fill(facets, asset)) is not None:
                facets[facet] = text
        if tracer:
            tracer.after_section("templates")


@cache
def _default_aggregator() -> ConfiguredPlugin[Aggregator]:
    return read_aggregator(Node("scanner-core:items"))


def _collection_id(chain: Sequence[Description]) -> str:
    ids = [link.collection_id for link in chain if link.collection_id]
    placed = [link.name for link in chain if link.datasets]
    # A preset that picks its own assets says how to read them, not where they belong.
    named = [link.name for link in chain if not (link.claims or link.signature or link.detect)]
    return (ids or placed or named or [UNSORTED])[-1]


def _unique(values: Iterable[T], key: Callable[[T], Any] = lambda each: each) -> list[T]:
    first: dict[Any, T] = {}
    for value in values:
        first.setdefault(key(value), value)
    return list(first.values())


def _merged(mappings: Iterable[Mapping[str, T]]) -> dict[str, T]:
    return {key: value for mapping in mappings for key, value in mapping.items()}

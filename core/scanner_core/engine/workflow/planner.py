"""Finds the plans for the assets of one source."""

from collections.abc import Iterator, Sequence

import attrs

from scanner_core.api.errors import ConfigError
from scanner_core.api.ids import number_for
from scanner_core.api.options import settings
from scanner_core.api.uris import split_uri
from scanner_core.engine import registry
from scanner_core.engine.workflow.description import Category, Description, preset, preset_document
from scanner_core.engine.workflow.plan import Plan
from scanner_core.engine.workflow.versions import listener_versions

_MOST_CHOICES = 200


def claiming_presets(broken: dict[str, str]) -> list[Description]:
    """Return the installed presets that claim assets: naming schemes first, then formats."""
    presets = []
    for name in registry.installed_plugins("workflow"):
        try:
            if preset_document(name).mapping().keys() & {"claims", "signature"}:
                presets.append(preset(name))
        except ConfigError as error:
            broken[name] = str(error)
    return sorted(presets, key=lambda each: (not each.aggregation_facets, -each.priority))


class PlanChoice:
    """The plans for the assets of one folder: its own, and one for each preset that may claim."""

    def __init__(
        self, plan: Plan, presets: Sequence[Plan], named: dict[str, "PlanChoice"], extra: object
    ) -> None:
        self.plan, self.presets = plan, presets
        self.named = named
        """By URI, for an asset that is itself a dataset, as a store may be."""
        described = [(each.preset, each) for each in presets if each.preset]
        self._claims = [(each.claims.search, plan) for each, plan in described if each.claims]
        self.signatures = [(each.signature, plan) for each, plan in described if each.signature]
        key = number_for(
            plan.key,
            [(settings([each.claims, each.signature]), plan.key) for each, plan in described],
            {uri: each.key for uri, each in named.items()},
            extra,
        )
        self.key: int = key % 2**31  # Every asset stores it, to compare it with the next one.
        """Stands for all the rules. An asset is processed again when it changes."""
        self.reads = plan.reads or bool(presets)

    def claimants(self, uri: str, is_store: bool) -> list[Plan]:
        """Return the plans whose presets claim a URI. A store's is matched with a closing slash."""
        return list(self.each_claimant(uri, is_store))

    def each_claimant(self, uri: str, is_store: bool) -> Iterator[Plan]:
        """Search no more patterns than the caller needs. No format's preset gets a sidecar."""
        text = f"{uri}/" if is_store else uri
        for search, plan in self._claims:
            if search(text) and not (plan.may_decline and plan.is_only_a_sidecar(text)):
                yield plan


@attrs.define(slots=False)
class Planner:
    descriptions: Sequence[Description]
    workflow: Description | None
    presets: Sequence[Description]
    source_options: object = None
    """Whatever else changes the work on an asset."""
    private_key: int = 0
    """Stands for the config's private categories, which reach other folders through links."""

    def __attrs_post_init__(self) -> None:
        self._by_dataset: dict[str, list[Description]] = {}
        for description in self.descriptions:
            for dataset in description.datasets:
                self._by_dataset.setdefault(dataset, []).append(description)
        self._within: dict[str, list[str]] = {}
        for dataset in self._by_dataset.keys() - {"/"}:
            self._within.setdefault(split_uri(dataset[:-1])[0], []).append(dataset)
        self._lengths = sorted({len(dataset) for dataset in self._by_dataset})
        self._plans: dict[tuple[str, ...], list[Plan]] = {}
        self._choices: dict[tuple[object, ...], PlanChoice] = {}

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        # Compiled plans hold closures, so each worker makes its own.
        return Planner, attrs.astuple(self, recurse=False)

    def workflows(self) -> list[Description]:
        """Return what applies to the source whatever the folder."""
        return [*([self.workflow] if self.workflow else []), *self.presets]

    def hiding_key(self, only_private: bool = False) -> int:
        """Return a number that changes with the rules for hiding assets, or 0 with none."""

        def counts(category: Category) -> bool:
            return category.is_private if only_private else category.label == "hidden"

        rules = [
            (each.datasets, settings([*filter(counts, each.categories)]))
            for each in (*self.descriptions, *self.workflows())
        ]
        rules = [rule for rule in rules if rule[1]]
        return number_for(self.workflow and self.workflow.name, rules) if rules else 0

    def choice(self, folder: str, root: str) -> PlanChoice:
        prefixes = dict.fromkeys(folder[:length] for length in self._lengths)
        datasets = tuple(filter(self._by_dataset.__contains__, prefixes))
        key = root, datasets, folder in self._within and folder
        if (choice := self._choices.get(key)) is None:
            if len(self._choices) > _MOST_CHOICES:
                self._choices.clear()
            named = {
                dataset[:-1]: self._choice((*datasets, dataset), root, {})
                for dataset in self._within.get(folder, ())
            }
            choice = self._choices[key] = self._choice(datasets, root, named)
        return choice

    def _choice(
        self, datasets: tuple[str, ...], root: str, named: dict[str, PlanChoice]
    ) -> PlanChoice:
        plan, *presets = (each.at(root) for each in self._compiled(datasets))
        extra = self.source_options, self.private_key, listener_versions("check_assets")
        return PlanChoice(plan, presets, named, extra)

    def _compiled(self, datasets: tuple[str, ...]) -> list[Plan]:
        if datasets not in self._plans:
            placed = {id(each): each for dataset in datasets for each in self._by_dataset[dataset]}
            chain = [each for each in placed.values() if each is not self.workflow]
            chain += [self.workflow] if self.workflow else []
            plan = Plan(chain)
            presets = self.presets if plan.detects else ()
            self._plans[datasets] = [plan, *(Plan(chain, each) for each in presets)]
        return self._plans[datasets]

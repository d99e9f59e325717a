"""Takes assets through their workflow. Scans, reruns, `explain` and pipelines all come here."""

from collections.abc import Iterable, Sequence
from typing import Literal

from scanner_core.api.errors import Drop, ScannerError
from scanner_core.api.findings import CheckedAsset, Finding
from scanner_core.engine import registry
from scanner_core.engine.workflow.asset import AssetState
from scanner_core.engine.workflow.configured import Step
from scanner_core.engine.workflow.detection import candidates
from scanner_core.engine.workflow.failures import NoBytes
from scanner_core.engine.workflow.indexing import Indexing, IndexResult
from scanner_core.engine.workflow.plan import Plan
from scanner_core.engine.workflow.position import (
    CATEGORIES,
    CHECKS,
    READING,
    RECORD,
    WHOLE_BATCH,
    Position,
)
from scanner_core.engine.workflow.records import place
from scanner_core.engine.workflow.source import Source
from scanner_core.engine.workflow.step_cache import (
    NO_FINGERPRINT,
    StepCache,
    fingerprint,
    fingerprint_if_found,
    is_same,
)
from scanner_core.engine.workflow.steps import StepFunction

Mode = Literal["scan", "raw", "index", "categories", "trace", "rows", "manifests", "verify"]
"""A scan; a rerun from raw data, or from the index; a look at the categories alone; `check` or
`explain`; a step of a pipeline; a scan of assets that have a new manifest; `verify`."""

_OFFLINE = Finding("offline", "the file is on tape, so it was not opened")


class Workflow:
    """Processes one batch of a source's assets.

    `facts` holds the cached results of indexers for the batch. If it is None, an asset that has
    indexers is only hashed, and gets the outcome `needs_facts`.
    """

    def __init__(
        self, source: Source, mode: Mode, position: Position, facts: Sequence[IndexResult] | None
    ) -> None:
        self._source, self._mode, self._position = source, mode, position
        self._has_facts = facts is not None
        self._retains = mode == "scan" and source.retention is not None
        self.indexing = Indexing(facts or (), position)
        self.retained = 0
        """The bytes that were copied for `retain`."""

    def process(self, assets: Iterable[AssetState]) -> list[AssetState]:
        """Set each asset's `outcome`, `facets`, `failures`, `findings` and `placement`."""
        position, done, folder = self._position, [], None
        to_index: dict[Plan, list[AssetState]] = {}
        for asset in assets:
            done.append(asset)
            position.job = asset.number
            if self._mode == "manifests":
                asset.has_new_manifest = True
            if asset.folder != folder:
                folder, in_folder = asset.folder, self._source.choice(asset.folder)
            choice = in_folder.named.get(asset.uri, in_folder) if in_folder.named else in_folder
            position.step = CATEGORIES
            if asset.blocked and asset.is_blocked(CATEGORIES, "categories"):
                # A category that was never reached may hide it.
                asset.plan, asset.outcome = choice.plan, "hidden"
                continue
            if self._mode == "categories":
                asset.plan = self._source.likely_plan(asset.folder, asset.entry)
                asset.outcome = "dropped" if asset.plan.categorise(asset) else "hidden"
                continue
            if self._mode == "raw" and choice.plan.categorise(asset):
                self._find_raw(asset)
            if not choice.plan.detects:
                self._extract(asset, choice.plan)
            else:
                for plan in candidates(asset, choice, position, self._source.archives):
                    self._extract(asset, plan)
                    is_declined = plan.may_decline and asset.was_recognised is False
                    if not is_declined or asset.failures or asset.outcome != "kept":
                        break
                    asset.findings, asset.was_recognised = (), None
                    asset.steps, asset.overwritten = [], ()
            if asset.outcome == "kept":
                if (
                    asset.plan.indexers
                    and asset.cache
                    and asset.cache.sha1
                    and not asset.is_disputed
                ):
                    to_index.setdefault(asset.plan, []).append(asset)
                else:
                    self._finish(asset)
        for plan, waiting in to_index.items():
            self.indexing.run(plan.indexers, waiting)
            for asset in waiting:
                position.job = asset.number
                self._finish(asset)
        self._check([asset for asset in done if asset.placement])
        position.step = RECORD
        return done

    def _extract(self, asset: AssetState, plan: Plan) -> None:
        """Apply the categories, the defaults, and the steps that come before the indexers."""
        asset.plan, self._position.step = plan, CATEGORIES
        if asset.tracer:
            asset.tracer.start(plan)
        if not plan.categorise(asset):
            asset.outcome = "hidden"
            return
        if asset.entry.error:
            asset.fail("read", ScannerError(asset.entry.error))
            asset.categories, asset.facets = ("broken",), dict(asset.entry.facets or {})
            return
        if self._retains or plan.indexers:
            self._prepare(asset)
            if plan.indexers and not self._has_facts and asset.cache and asset.cache.sha1:
                asset.outcome = "needs_facts"
                return
        asset.facets = plan.defaults.copy()
        if asset.entry.facets:
            asset.facets.update(asset.entry.facets)
        if asset.tracer:
            asset.tracer.after_section("defaults")
        self._run_steps(asset, plan.early_steps)

    def _finish(self, asset: AssetState) -> None:
        """Apply what comes after the indexers, and make the record."""
        plan = asset.plan
        if not asset.entry.error:
            if plan.late_steps:
                self._run_steps(asset, plan.late_steps)
                if asset.is_disputed:
                    asset.facets.pop("sha1", None)
            if plan.mappings or plan.overrides or plan.templates:
                self._position.step = RECORD
                plan.adjust(asset)
        while asset.cache and len(results := asset.cache.results) > plan.most_results:
            del results[next(iter(results))]
        if asset.is_offline:
            asset.findings += (_OFFLINE,)
        if asset.outcome == "kept" and self._mode != "rows":
            self._position.step = RECORD
            if asset.blocked and asset.is_blocked(RECORD, "record"):
                asset.facets = {}
            try:
                asset.placement = place(asset, plan)
            except Exception as error:
                asset.fail("record", error)
                asset.facets = {}
                asset.placement = place(asset, plan)
            if (target := asset.entry.link) and self._source.hidden_by(target):
                asset.placement.body.pop("link_target", None)

    def _run_steps(self, asset: AssetState, steps: list[tuple[int, Step, StepFunction]]) -> None:
        position, is_plain = self._position, not (asset.blocked or asset.tracer)
        try:
            for number, step, run in steps:
                position.step, failures = number, asset.failures
                if is_plain or not asset.is_blocked(number, step.method.name):
                    run(asset)
                if not is_plain and asset.tracer:
                    asset.tracer.after_step(step)
                if asset.failures is not failures and step.method.plugin.is_filter:
                    asset.outcome = "kept" if self._mode == "rows" else "hidden"
                    return
        except Drop:
            asset.outcome = "dropped"
            if asset.tracer:
                asset.tracer.dropped_by(step)

    def _prepare(self, asset: AssetState) -> None:
        """Do what comes before the steps: retain a copy, and hash the content."""
        self._position.step, step, retention = READING, "read", self._source.retention
        if asset.is_blocked(READING, step):
            return
        asset.may_read = True
        try:
            if retention and self._retains and not (cache := asset.load_cache()).copy:
                step = "retain"
                cache.copy = retention.keep(asset)
                self.retained += asset.size or 0
            # A listing of bare names may be of files that are elsewhere, as for optional steps.
            may_index = asset.plan.indexes_on_request or fingerprint(asset.entry) != NO_FINGERPRINT
            if asset.plan.indexers and may_index and not (cache := asset.load_cache()).sha1:
                step = "sha1"
                cache.sha1 = "" if asset.is_store else asset.hexdigest("sha1")
        except Exception as error:
            asset.fail(step, error)
        asset.may_read = False

    def _find_raw(self, asset: AssetState) -> None:
        """Point an asset at its data as the source listed it, with an empty cache."""
        listed, earlier, retention = fingerprint(asset.entry), asset.earlier, self._source.retention
        self._position.step = READING
        if asset.entry.error or asset.is_blocked(READING, "read"):
            return
        if listed == NO_FINGERPRINT:
            if earlier is None:
                return
            listed, asset.is_volatile = earlier.fingerprint, True
        try:
            now = asset.stat_related(asset.name)
        except (OSError, ScannerError):
            now = None  # The failure below covers a source that cannot be reached.
        if now and now.is_offline and not asset.read_offline:
            asset.is_offline = True
            return
        asset.is_offline = False
        known = earlier if earlier and earlier.fingerprint == listed else StepCache(listed)
        # On its second trip to a worker, the asset brings the SHA-1 that was just worked out.
        asset.cache = (earlier or known).emptied(listed)
        asset.cache.sha1, asset.cache.copy = known.sha1 if self._has_facts else "", known.copy
        if not is_same(listed, fingerprint_if_found(now), asset.trust_mtime):
            asset.copy = retention.find(known.copy) if retention else None
            if not asset.copy:
                asset.storage = None
                asset.fail(
                    "read", NoBytes("the raw data is gone or changed, with no copy retained")
                )

    def _check(self, assets: list[AssetState]) -> None:
        """Let listeners add and remove findings."""
        self._position.move(CHECKS, WHOLE_BATCH)
        assets = [
            each for each in assets if not (each.blocked and each.is_blocked(CHECKS, "check"))
        ]
        checked = [
            CheckedAsset(
                each.placement.body,
                [*each.findings],
                each.plan.detects,
                each.plan.vocabulary,
                each.steps,
                each.overwritten,
            )
            for each in assets
            if each.placement
        ]
        try:
            registry.listeners().check_assets(assets=checked)
        except Exception as error:
            if len(assets) == 1:
                assets[0].fail("check", error)
                return
            for asset in assets:  # Only the asset to blame should fail.
                self._check([asset])
            return
        for asset, result in zip(assets, checked, strict=True):
            if result.findings or asset.findings:
                asset.findings = tuple(dict.fromkeys(result.findings))

"""Runs the steps that work on one row at a time, in the engine's workers."""

from collections.abc import Callable, Iterator, Sequence

import attrs

from scanner_core.api.ids import as_text
from scanner_core.api.row_steps import Streams
from scanner_core.api.rows import Rows, batched, blaming
from scanner_core.engine.runner.in_order import process_in_order
from scanner_core.engine.runner.tasks import AssetJob
from scanner_core.engine.workflow.configured import Step
from scanner_core.engine.workflow.description import Description
from scanner_core.engine.workflow.planner import Planner
from scanner_core.engine.workflow.source import Source
from scanner_core.pipelines.file import Pipeline
from scanner_core.pipelines.listers import RootsOnly
from scanner_core.pipelines.records import AssetRows, jobs_of
from scanner_core.pipelines.steps import JobStep

_READS_IN_BATCH = 50


def trips(steps: Sequence[JobStep]) -> list[list[JobStep]]:
    """Group the consecutive steps that can share a trip to the workers. Others stand alone.

    The trip costs more than a step such as `regex` does.
    """
    groups: list[list[JobStep]] = []
    for step in steps:
        if groups and (needs := _needs(step)) and needs == _needs(groups[-1][-1]):
            groups[-1].append(step)
        else:
            groups.append([step])
    return groups


def process(
    steps: Sequence[JobStep], rows: Rows, pipeline: Pipeline, failed: Callable[[JobStep, str], None]
) -> Rows:
    """Take each row through the steps of one trip. `failed` raises unless the job continues."""
    by_number = {str(number): step for number, step in enumerate(steps)}
    planner = Planner([], _workflow(by_number), [])
    reads, lister = planner.choice("", "").reads, rows.input
    if not (lister and reads):
        lister = RootsOnly(lister.roots() if lister else ())
    source, serially = Source("", lister, planner), _keeps_state(steps[0])

    def batches() -> Iterator[list[AssetJob]]:
        jobs = jobs_of(rows, reads)
        if reads:
            jobs = (some for batch in jobs for some in batched(batch, _READS_IN_BATCH))
        workers, timeout = pipeline.workers, pipeline.timeout
        for results in process_in_order(source, "rows", jobs, workers, timeout, serially):
            kept: list[AssetJob] = []
            for job, (row, step_name, why) in results:
                if serially and job.crashes and not why:
                    why = "its worker crashed, and the step lost the state that it had kept"
                if why:
                    # A later `limit` may be content with the rows before the failure.
                    yield kept
                    kept, step = [], by_number.get(step_name, steps[0])
                    with blaming(step.label):
                        failed(step, f"{_described(job)}: {why}")
                if row is not None:
                    job.entry.facets = row
                    kept.append(AssetJob(job.folder, job.entry))
            yield kept

    return AssetRows(batches)


def _needs(step: JobStep) -> tuple[bool, bool] | None:
    """Return what a step asks of its trip, or None if it cannot share one."""
    workflow = step.workflow
    # A failure in a shared trip ends the job, so it does not matter what later steps did then.
    if not (workflow and workflow.steps) or workflow.needed_indexers or step.section.keep_going:
        return None
    return any(each.plugin.reads_content for each in workflow.steps[0].methods), _keeps_state(step)


def _keeps_state(step: JobStep) -> bool:
    return isinstance(step.plugin, Streams) and step.plugin.keeps_state


def _workflow(by_number: dict[str, JobStep]) -> Description | None:
    if len(by_number) == 1:
        return by_number["0"].workflow
    workflows = [(number, step.workflow) for number, step in by_number.items() if step.workflow]
    return Description("rows", steps=[_named(each.steps[0], number) for number, each in workflows])


def _named(step: Step, name: str) -> Step:
    """Rename a step's methods, so that a failure identifies it and a repeated step runs again."""
    methods = [attrs.evolve(each, name=name, key=each.key + name) for each in step.methods]
    at = len(step.before)
    return attrs.evolve(
        step, before=tuple(methods[:at]), method=methods[at], after=tuple(methods[at + 1 :])
    )


def _described(job: AssetJob) -> str:
    return job.folder + job.entry.name or f"the row {as_text(job.entry.facets)[:200]}"

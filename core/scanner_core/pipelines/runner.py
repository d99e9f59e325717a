"""Runs a pipeline's jobs in order."""

import os
import time
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from scanner_core.api.aggregators import Grouping
from scanner_core.api.errors import ScannerError
from scanner_core.api.ids import digest
from scanner_core.api.redaction import without_credentials
from scanner_core.api.row_steps import Context, Streams, running
from scanner_core.api.rows import Rows, StepError, Stream, blaming
from scanner_core.engine.workflow.source import Source
from scanner_core.pipelines import stages
from scanner_core.pipelines.cache import cache_folder, cached
from scanner_core.pipelines.feed import RowFeed
from scanner_core.pipelines.file import Job, Pipeline, load_pipeline
from scanner_core.pipelines.listers import combined
from scanner_core.pipelines.ownership import check_pipeline_overwrites, owning
from scanner_core.pipelines.steps import JobStep
from scanner_core.pipelines.trips import process, trips


class JobSummary(msgspec.Struct):
    """What one job did."""

    name: str
    rows: int = 0
    seconds: float = 0.0
    cached: bool = False
    """Its reader's rows came from the cache."""
    written: list[str] = []


class PipelineSummary(msgspec.Struct):
    """What a pipeline did, as `--summary` writes it."""

    jobs: list[JobSummary]
    failed: int
    """The rows that failed in steps with `keep_going`."""
    problems: list[str]
    notes: list[str]


def run_pipeline(
    pipeline: Pipeline | str | os.PathLike[str] | Mapping[str, Any],
    *,
    jobs: Sequence[str] = (),
    take_over: bool = False,
    skip: Sequence[Path] = (),
    finished: Callable[[JobSummary], None] = lambda job: None,
) -> PipelineSummary:
    """Run all jobs, or the named ones and those that they need. A failed one raises."""
    pipeline = pipeline if isinstance(pipeline, Pipeline) else load_pipeline(pipeline)
    chosen, summaries = pipeline.only(jobs), []
    check_pipeline_overwrites(pipeline, take_over=take_over, jobs=jobs)
    with running() as context:
        context.take_over = take_over
        for job in chosen:
            # What this job and later ones write would otherwise be in the next run's rows.
            later = pipeline.jobs[pipeline.jobs.index(job) :]
            own = [path for each in later for step in each.steps for path in step.writes]
            context.own_paths = [context.folder, cache_folder(pipeline.file), *skip, *own]
            context.owner = digest(pipeline.identity, job.name)
            try:
                summaries.append(_JobRun(pipeline, job, context).run())
            except StepError as error:
                raise ScannerError(f"the job '{job.name}' failed: {error}") from error
            finished(summaries[-1])
    return PipelineSummary(summaries, context.failed, context.failures, context.notes)


class _JobRun:
    def __init__(self, pipeline: Pipeline, job: Job, context: Context) -> None:
        self._pipeline, self._job, self._context = pipeline, job, context
        self._summary = JobSummary(job.name)

    def run(self) -> JobSummary:
        start, source = time.monotonic(), self._job.steps[0].section.input
        rows = self._context.jobs[source] if source else Stream(list)
        for steps in trips(self._job.steps):
            before, step = rows, steps[0]
            with blaming(step.label):
                if step.workflow:
                    rows = process(steps, rows, self._pipeline, self._fail)
                else:
                    rows = self._apply(step, rows)
            rows.step = rows.step or step.label
            if step.kind == "input":
                rows.input = rows.input or step.plugin
            else:
                others = (self._context.jobs[name].input for name, _ in step.references())
                rows.input = combined([before.input, *others])
            if step.workflow or (isinstance(step.plugin, Streams) and step.plugin.keeps_records):
                rows.namespace, rows.origin = before.namespace, before.origin
        with blaming(rows.step):
            rows = self._context.jobs[self._job.name] = self._context.kept(rows)
        self._summary.rows = rows.count or 0
        self._summary.seconds = round(time.monotonic() - start, 3)
        return self._summary

    def _apply(self, step: JobStep, rows: Rows) -> Rows:
        context, section = self._context, step.section
        if step.kind == "input":
            step.plugin.pass_over(context.own_paths)
            if not section.cache:
                return self._read(step)
            read = partial(self._read, step)
            rows, self._summary.cached = cached(
                step, read, cache_folder(self._pipeline.file), context
            )
            return rows
        if isinstance(step.plugin, Streams):
            if not (paths := step.plugin.paths()):
                return step.plugin.stream(rows, context)
            # It may write as its rows are read, and a later step may not read them all.
            with owning(self._pipeline, paths):
                return context.kept(step.plugin.stream(rows, context))
        if step.kind == "aggregator":
            facets = tuple(section.aggregation_facets), tuple(section.search_facets)
            grouping = Grouping(section.collection, *facets)
            return stages.aggregate(step.plugin, grouping, rows, context)
        # All rows are made first, so that an output gets nothing from a job that fails before it.
        return self._write(step, context.kept(rows))

    def _read(self, step: JobStep) -> Rows:
        if isinstance(step.plugin, Streams):
            return step.plugin.stream(Stream(list), self._context)
        return stages.read(Source(step.name, step.plugin), partial(self._fail, step))

    def _write(self, step: JobStep, rows: Rows) -> Rows:
        output, namespace = step.plugin, step.section.namespace or rows.namespace
        with owning(self._pipeline, output.paths()):
            output.write(RowFeed(rows, namespace, output, self._context))
        self._summary.written.append(without_credentials(output.destination()))
        return rows

    def _fail(self, step: JobStep, message: str) -> None:
        if not step.section.keep_going:
            raise ScannerError(f"{message} (to continue after such rows, set `keep_going: true`)")
        self._context.fail(f"{step.label}: {message}")

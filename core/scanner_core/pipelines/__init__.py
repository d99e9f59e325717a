"""Pipelines are named jobs of steps. Programs and row steps import from here."""

from typing import TYPE_CHECKING

from scanner_core.api.row_steps import Context, RowStep, Streams, running
from scanner_core.api.rows import Row, Rows, Spool, Stream, batched, check_columns, to_row
from scanner_core.api.rows_input import RowsInput
from scanner_core.lazy import lazy_names

if TYPE_CHECKING:
    from scanner_core.pipelines.file import Pipeline, load_pipeline
    from scanner_core.pipelines.ownership import check_pipeline_overwrites
    from scanner_core.pipelines.runner import JobSummary, PipelineSummary, run_pipeline
    from scanner_core.pipelines.steps import JobStep
else:
    __getattr__ = lazy_names(__file__)

__all__ = [
    "Context",
    "JobStep",
    "JobSummary",
    "Pipeline",
    "PipelineSummary",
    "Row",
    "RowStep",
    "Rows",
    "RowsInput",
    "Spool",
    "Stream",
    "Streams",
    "batched",
    "check_columns",
    "check_pipeline_overwrites",
    "load_pipeline",
    "run_pipeline",
    "running",
    "to_row",
]

"""Pipelines: named jobs of steps. Plugins that work on whole streams of rows import from here."""

from scanner_core.pipelines.records import asset_fields, to_row
from scanner_core.pipelines.rows import Row, Rows, Spool, Stream, batched, check_columns
from scanner_core.pipelines.streams import Context, Streams, running

__all__ = [
    "Context",
    "Row",
    "Rows",
    "Spool",
    "Stream",
    "Streams",
    "asset_fields",
    "batched",
    "check_columns",
    "running",
    "to_row",
]

"""For commands: shared options, printing, and a look at plugins, sources and workflows.

A command is a click command in the entry-point group `scanner.commands`.
"""

from typing import TYPE_CHECKING

from scanner_core.api.files import written_paths
from scanner_core.api.options import options_of
from scanner_core.api.redaction import redact
from scanner_core.cli.arguments import (
    catalog_of,
    catalog_option,
    config_argument,
    json_option,
    load_either,
    load_with,
    optional_config,
    set_option,
)
from scanner_core.cli.printing import many, print_json, print_records, print_table, printable, say
from scanner_core.engine.catalog.database import DEFAULT_CATALOG
from scanner_core.engine.hints import Hint
from scanner_core.engine.registry import (
    KINDS,
    SPECS,
    entry_points,
    hint_for,
    hints,
    installed_plugins,
    qualified_names,
)
from scanner_core.lazy import lazy_names

if TYPE_CHECKING:
    from scanner_core.engine.catalog.reading import to_namespace
    from scanner_core.engine.config.overwrites import check_overwrites, check_report
    from scanner_core.engine.config.schema import schema_of
    from scanner_core.engine.runner.session import Progress
    from scanner_core.engine.workflow.description import preset_summary
    from scanner_core.engine.workflow.source import Source, entries_of
    from scanner_core.engine.workflow.storage import claimant
    from scanner_core.engine.workflow.tracing import Effect, aggregate_traces
    from scanner_core.engine.yaml_config.structure import to_size
else:
    __getattr__ = lazy_names(__file__)

__all__ = [
    "DEFAULT_CATALOG",
    "KINDS",
    "SPECS",
    "Effect",
    "Hint",
    "Progress",
    "Source",
    "aggregate_traces",
    "catalog_of",
    "catalog_option",
    "check_overwrites",
    "check_report",
    "claimant",
    "config_argument",
    "entries_of",
    "entry_points",
    "hint_for",
    "hints",
    "installed_plugins",
    "json_option",
    "load_either",
    "load_with",
    "many",
    "optional_config",
    "options_of",
    "preset_summary",
    "print_json",
    "print_records",
    "print_table",
    "printable",
    "qualified_names",
    "redact",
    "say",
    "schema_of",
    "set_option",
    "to_namespace",
    "to_size",
    "written_paths",
]

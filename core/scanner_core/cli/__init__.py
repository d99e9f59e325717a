"""What commands share. A command is a click command in the group `scanner.commands`."""

from typing import TYPE_CHECKING

from scanner_core.cli.printing import (
    catalog_option,
    json_option,
    print_json,
    print_records,
    print_table,
    printable,
    say,
)
from scanner_core.lazy import late_names

if TYPE_CHECKING:
    from scanner_core.cli.reading import load_with
    from scanner_core.cli.running import run_and_report, run_options
else:
    __getattr__ = late_names(
        {
            "load_with": "cli.reading",
            "run_and_report": "cli.running",
            "run_options": "cli.running",
        }
    )

__all__ = [
    "catalog_option",
    "json_option",
    "load_with",
    "print_json",
    "print_records",
    "print_table",
    "printable",
    "run_and_report",
    "run_options",
    "say",
]

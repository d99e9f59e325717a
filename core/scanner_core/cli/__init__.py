"""What commands share. A command is a click command in the group `scanner.commands`."""

from scanner_core.cli.printing import (
    catalog_option,
    json_option,
    print_json,
    print_records,
    print_table,
    printable,
    say,
)
from scanner_core.cli.running import run_and_report, run_options

__all__ = [
    "catalog_option",
    "json_option",
    "print_json",
    "print_records",
    "print_table",
    "printable",
    "run_and_report",
    "run_options",
    "say",
]

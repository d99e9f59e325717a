"""The `standard_out` output."""

import attrs

from scanner_builtins.outputs.selection import Selection, exclude_option, include_option
from scanner_core import Feed, Output, hookimpl
from scanner_core.cli import print_records


@attrs.frozen
class StandardOut(Output):
    """Prints every record in the run's scope, on every run: one a line, indented on a terminal."""

    include: list[str] = include_option()
    exclude: list[str] = exclude_option()

    hooks_version = 1
    result_version = 1
    stores = False

    @hookimpl
    def destination(self) -> str:
        return "standard output"

    @hookimpl
    def write(self, feed: Feed) -> None:
        selection, is_row = Selection(self.include, self.exclude), feed.columns is not None
        for batch in feed.changes():
            print_records(selection.records(batch.records, is_row))

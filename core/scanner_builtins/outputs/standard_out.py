"""The `standard_out` output."""

import attrs

from scanner_core import Feed, Output, hookimpl
from scanner_core.cli import print_records


@attrs.frozen
class StandardOut(Output):
    """Prints every record in the run's scope, on every run: one a line, indented on a terminal."""

    hooks_version = 1
    result_version = 1
    stores = False

    @hookimpl
    def destination(self) -> str:
        return "standard output"

    @hookimpl
    def write(self, feed: Feed) -> None:
        for batch in feed.changes():
            print_records(batch.records)

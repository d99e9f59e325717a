"""What `sort`, `join` and `group` share."""

from abc import ABC
from collections.abc import Iterable, Iterator

from scanner_core import Aggregator, Body, Grouping, ScannerError, hookimpl
from scanner_core.pipelines import Streams


class Relational(Aggregator, Streams, ABC):
    """An aggregator whose one group is all of a job's rows. It makes no items for a catalog."""

    hooks_version = 1
    result_version = 1
    libraries = ("duckdb",)

    @hookimpl
    def aggregate(self, bodies: Iterator[Body], grouping: Grouping) -> Iterable[tuple[str, Body]]:
        name = type(self).__name__.lower()
        raise ScannerError(f"`{name}` is a step of pipelines, and cannot make a workflow's items")

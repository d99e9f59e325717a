"""The `csv` output."""

from operator import attrgetter
from typing import BinaryIO

import attrs

from scanner_builtins.outputs.selection import Selection, exclude_option, include_option
from scanner_core import Body, Feed, Record, WholeFile, option, write_table

_OWN_FIELDS = frozenset(
    "id type location filename extension size modified_time categories item_id collection_id "  # noqa: SIM905
    "asset_count item_count summaries extent bbox geometry href versions asset_key "
    "roles asset_title link_target".split()
)


@attrs.define
class Csv(WholeFile):
    """A table with a row for each record, and a column for each field and facet.

    Lists and mappings are written as JSON. Text that a spreadsheet would take for a formula gets
    a leading apostrophe.
    """

    columns: list[str] = option("The columns, in order. Default: all, as first seen.", [])
    include: list[str] = include_option()
    exclude: list[str] = exclude_option()

    hooks_version = 1
    result_version = 2

    def fill(self, file: BinaryIO, feed: Feed) -> None:
        row_of = _flat if feed.columns is None else attrgetter("body")
        selection, is_row = Selection(self.include, self.exclude), feed.columns is not None
        batches = (
            list(map(row_of, selection.records(batch.records, is_row)))
            for namespace in feed.namespaces
            for batch in feed.records(namespace)
        )
        write_table(
            file, batches, self.columns or list(filter(selection.keeps, feed.columns or ()))
        )


def _flat(record: Record) -> Body:
    """Put a record's facets beside its fields."""
    row: Body = {"id": record.id} | record.body
    if str(row.get("location")).startswith(("http://", "https://")):
        row.setdefault("href", row["location"])  # A record has one only where they differ.
    facets = row.pop("properties", {})
    if not _OWN_FIELDS.isdisjoint(facets):
        facets = {f"properties.{k}" if k in _OWN_FIELDS else k: v for k, v in facets.items()}
    row.update(facets)
    return row

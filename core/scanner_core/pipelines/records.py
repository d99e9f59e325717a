"""Flat rows as assets and as records."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache

from scanner_core.api.aggregators import Grouping
from scanner_core.api.asset import Body
from scanner_core.api.errors import ScannerError
from scanner_core.api.ids import as_text, asset_id
from scanner_core.api.inputs import Entry
from scanner_core.api.outputs import Namespace
from scanner_core.api.rows import FACET_PREFIX, RECORD_FIELDS, Row, Rows, blaming, watched
from scanner_core.api.uris import split_uri
from scanner_core.engine.runner.tasks import AssetJob
from scanner_core.engine.workflow.asset import AssetState
from scanner_core.engine.workflow.description import Description
from scanner_core.engine.workflow.folding import UNSORTED
from scanner_core.engine.workflow.plan import Plan
from scanner_core.engine.workflow.records import place

_KEYS = {"assets": "location", "items": "item_id", "collections": "collection_id"}


def to_record(row: Row, namespace: Namespace, grouping: Grouping | None = None) -> tuple[str, Body]:
    """Return the id and body that a scan would. A `grouping` places an asset in a new item."""
    if row.get(key := _KEYS[namespace]) is None:
        raise ScannerError(f"a row has no `{key}`, so it cannot be one of the {namespace}")
    if namespace == "collections":
        body = {name: value for name, value in row.items() if value is not None}
        return as_text(body.pop(key)), {"type": "collection"} | body
    fields, facets = {}, {}
    for name, value in row.items():
        if value is None:
            continue
        if name in RECORD_FIELDS:
            fields[name] = value
        else:
            facets[name.removeprefix(FACET_PREFIX)] = value
    if grouping and grouping.collection_id != UNSORTED:
        fields["collection_id"] = grouping.collection_id
    if namespace == "items":
        return as_text(fields[key]), {"type": "item"} | fields | {"properties": facets}
    folder, filename = split_uri(as_text(fields["location"]))
    asset = AssetState(folder, Entry(filename), None, "")
    asset.facets = facets
    if "bbox" in fields:
        facets["bbox"] = fields.pop("bbox")
    if isinstance(size := fields.get("size"), str) and size.isdecimal():
        fields["size"] = int(size)
    names = grouping.aggregation_facets if grouping else ()
    if names:
        fields.pop("item_id", None)
        facets |= {name: fields[name] for name in names if name in fields}
    placed = place(asset, _plan(as_text(fields.get("collection_id", UNSORTED)), names))
    for failure in asset.failures:
        raise ScannerError(f"{asset.uri}: {failure.step}: {failure.reason}")
    placed.body.update(fields)
    return asset_id(asset.uri), placed.body


class AssetRows(Rows):
    """Rows that are still the facets of entries, which say how to open the assets."""

    def __init__(self, jobs: Callable[[], Iterable[list[AssetJob]]]) -> None:
        self._jobs = jobs

    def jobs(self) -> Iterator[list[AssetJob]]:
        with blaming(self.step):
            yield from self._jobs()

    def make(self) -> Iterator[list[Row]]:
        return (list(map(_row, batch)) for batch in self.jobs())

    def where(self, test: Callable[[Row], object]) -> Rows:
        return AssetRows(lambda: ([job for job in b if test(_row(job))] for b in self.jobs()))

    def needing(self, names: Sequence[str], advice: str = "") -> Rows:
        return AssetRows(lambda: watched(self.jobs(), names, advice, _row))


def jobs_of(rows: Rows, reads: bool) -> Iterator[list[AssetJob]]:
    """Yield each row as the asset at its `location`, which it must have if a step `reads` it."""
    if isinstance(rows, AssetRows):
        yield from rows.jobs()
        return
    for batch in rows.batches():
        jobs = [_job(row.get("location"), row) for row in batch]
        if reads and not all(job.entry.name for job in jobs):
            raise ScannerError("a row has no `location`, so there is no file to read")
        yield jobs


def _job(location: object, row: Row) -> AssetJob:
    folder, name = split_uri(as_text(location or ""))
    return AssetJob(folder, Entry(name, facets=row))


def _row(job: AssetJob) -> Row:
    return job.entry.facets or {}


@cache
def _plan(collection: str, facets: tuple[str, ...]) -> Plan:
    return Plan([Description(collection, aggregation_facets=list(facets))])

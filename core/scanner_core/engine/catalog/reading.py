"""A catalog as readers see it."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Self

import attrs

from scanner_core.api.asset import Body
from scanner_core.api.errors import ConfigError, nearest
from scanner_core.api.findings import Finding
from scanner_core.api.outputs import NAMESPACES, Batch, Namespace, Record
from scanner_core.api.times import to_time
from scanner_core.engine.catalog.auditing import (
    FindingRecord,
    Timeline,
    accepted_failures,
    audit,
    count_audit,
    timeline,
)
from scanner_core.engine.catalog.database import DEFAULT_CATALOG, Database
from scanner_core.engine.catalog.findings import list_findings
from scanner_core.engine.catalog.history import AssetChange, latest_changes, read_changes
from scanner_core.engine.catalog.plans import PlanTable
from scanner_core.engine.catalog.public_urls import PublicUrls
from scanner_core.engine.catalog.rows import PUBLISHED, numbers
from scanner_core.engine.catalog.run_history import read_configs
from scanner_core.engine.catalog.sources import SourceTable
from scanner_core.engine.catalog.view import View

_REFUSALS = (
    "SELECT DISTINCT id, name, refusal FROM pending JOIN outputs ON outputs.number = output "
    "WHERE refusal NOT NULL"
)


@attrs.frozen
class FailureRecord:
    """One failure, as `scanner failures` lists it."""

    uri: str
    """Of the asset or folder; or the id of the record that an aggregator or output failed on."""
    step: str
    reason: str


def to_namespace(name: str) -> Namespace:
    """Return the namespace that a user means. `facets` means `items`."""
    for namespace in NAMESPACES:
        if namespace == ("items" if name == "facets" else name):
            return namespace
    raise ConfigError(f"there is no namespace '{name}'. {nearest(name, NAMESPACES)}")


def _to_second(time: str | None) -> float:
    return datetime.fromisoformat(to_time(time)).timestamp() if time else 0


class Catalog:
    """Reads a catalog file, also while runs write to it."""

    def __init__(self, path: str | os.PathLike[str] = DEFAULT_CATALOG) -> None:
        self.path = Path(path)
        self.db = Database(self.path)
        self.id: str = self.db.catalog_id()
        self.side_folder = self.db.local_folder
        """Where plugins may keep what they derive from the catalog. Scans skip it."""
        self._view = View(self.db)

    def close(self) -> None:
        self.db.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @contextmanager
    def snapshot(self) -> Iterator[int]:
        """Make all reads in the block see one state, and provide its place in the change log."""
        self.db.execute("SAVEPOINT snapshot")
        try:
            yield self.db.value("SELECT published FROM meta")
        finally:
            self.db.execute("RELEASE snapshot")

    @contextmanager
    def limited_to(self, config: Path) -> Iterator[Self]:
        """Provide a snapshot whose records are those that the outputs of a config file get."""
        with self.snapshot():
            sources = SourceTable(self.db).of(self.db.relative(config))
            self._view = View(self.db, [each.number for each in sources if not each.has_left])
            try:
                yield self
            finally:
                self._view = View(self.db)

    def records(self, namespace: str) -> Iterator[Record]:
        """Yield every record of a namespace, sorted by id."""
        return self._view.by_id(to_namespace(namespace))

    def batches(self, namespace: Namespace) -> Iterator[Batch]:
        """Yield every record in batches: assets by location, the others by id."""
        return self._view.batches(namespace)

    def get(self, namespace: Namespace, id: str) -> Record | None:
        """Return an item or collection by its id, or an asset by its location."""
        found = self._view.find(to_namespace(namespace), id)
        return found[1] if found else None

    def assets_of(self, item_id: str) -> Iterator[Record]:
        """Yield an item's assets, by location."""
        return self._view.assets_of(item_id)

    def items_of(self, collection_id: str) -> Iterator[Record]:
        """Yield a collection's items, by id."""
        return self._view.items_of(collection_id)

    def attachment(self, sha1: str, name: str) -> bytes | None:
        """Return what an indexer attached to the content with this SHA-1."""
        return self._view.attachment(sha1, name)

    def count(self, namespace: str) -> int:
        """Return the number of records in a namespace."""
        if (table := to_namespace(namespace)) != "assets":
            return int(self.db.value(f"SELECT count(*) FROM {table}"))
        return int(self.db.value("SELECT total(count) FROM asset_counts"))

    def volumes(self) -> dict[str, tuple[int, int | None]]:
        """Return each collection's number of assets, and their bytes if any size is known."""
        rows = self.db.execute("SELECT id, asset_count, size FROM collections")
        return {id: (count, size) for id, count, size in rows}

    def edition(self) -> tuple[int, int]:
        """Return a name for the present state, which no other state of any catalog has."""
        latest = "SELECT number, token FROM editions ORDER BY number DESC"
        return self.db.execute(latest).fetchone() or (0, 0)

    def has_edition(self, edition: tuple[int, int]) -> bool:
        """Return whether a state is in this catalog's recent past. A restored copy lacks some."""
        return bool(
            self.db.value("SELECT 1 FROM editions WHERE (number, token) = (?, ?)", *edition)
        )

    def numbers(self, namespace: Namespace) -> Iterator[int]:
        """Yield the number of each record. A changed record gets a new one, never used before."""
        # This index is small, and leaves out hidden assets without a look at their rows.
        visible = f"INDEXED BY assets_by_item WHERE {PUBLISHED}" if namespace == "assets" else ""
        return chain.from_iterable(self.db.execute(f"SELECT seq FROM {namespace} a {visible}"))

    def renumbered(self, namespace: Namespace, after: int) -> tuple[list[int], Iterator[int]]:
        """Return the `numbers` above one, and some that have gone lately, the latest first."""
        visible = f"AND {PUBLISHED}" if namespace == "assets" else ""
        new = f"SELECT seq FROM {namespace} a NOT INDEXED WHERE seq > ? {visible}"
        gone = f"SELECT seq FROM deleted WHERE seq NOT IN (SELECT seq FROM {namespace}) "
        rows = self.db.execute(gone + "ORDER BY number DESC")
        return self.db.column(new, after), chain.from_iterable(rows)

    def numbered(
        self, namespace: Namespace, numbers: Iterable[int]
    ) -> Iterator[tuple[int, Record]]:
        """Yield the records with these numbers, the lowest first."""
        return self._view.numbered(namespace, numbers)

    def bodies(self, namespace: Namespace, numbers: Iterable[int]) -> Iterator[tuple[int, bytes]]:
        """Yield the JSON of the records with these numbers. It holds only one at a time."""
        return self._view.bodies(namespace, numbers)

    def sort_keys(self, namespace: Namespace) -> Iterator[tuple[str, str, int]]:
        """Yield, sorted, each record's folder (or ""), its name (or id) and its number."""
        return self._view.sort_keys(namespace)

    def asset_numbers(self, item_numbers: Iterable[int]) -> Iterator[int]:
        """Yield the numbers of the assets in the items with these numbers."""
        return self._view.asset_numbers(item_numbers)

    def as_published(self, asset: Body) -> Body:
        """Return an asset's body with the `public_urls` of the catalog's configs applied."""
        return asset | self._public_urls.fields(asset["location"], asset.get("link_target"))

    def local_roots(self) -> dict[str, str]:
        """Return the folder on this machine of each root that a `base_uri` has renamed."""
        sources = SourceTable(self.db).all.values()
        return {root: place for s in sources for root, place in s.roots.items() if root != place}

    def declared_facets(self) -> list[str]:
        """Return the aggregation facets and search facets that descriptions have named."""
        plans = PlanTable(self.db)
        groupings = [plans[key].grouping for key in plans.all_keys()]
        lists = ((*g.aggregation_facets, *g.search_facets) for g in groupings)
        places = sorted({place for names in lists for place in enumerate(names)})
        return list(dict.fromkeys(name for _, name in places))

    def aggregators(self) -> set[str] | None:
        """Return the aggregators that made the items, or None if an item is out of date."""
        if self.db.value("SELECT 1 FROM dirty_items"):
            return None
        plans = PlanTable(self.db)
        return {plans[key].aggregator for key in plans.all_keys()}

    def findings(self, checks: Collection[str] = ()) -> Iterator[tuple[str, Finding]]:
        """Yield each asset's URI with each of its findings: of these checks, or else of all."""
        return list_findings(self.db, checks)

    def audit(self, checks: Collection[str] = (), *, sort: bool = True) -> Iterator[FindingRecord]:
        """Yield the findings as `scanner audit` lists them. Unsorted, the first come at once."""
        return audit(self.db, checks, sort)

    def count_audit(self) -> Counter[tuple[str, bool]]:
        """Count the findings that `audit` yields, by check and by whether they are accepted."""
        return count_audit(self.db)

    def timeline(self, item_id: str) -> Timeline | None:
        """Return the periods that an item covers, its gaps, and its findings."""
        item = self.get("items", item_id)
        return timeline(self.db, item) if item else None

    def changes(self, since: str | None = None) -> Iterator[AssetChange]:
        """Yield what was added, changed and removed from a date or time on, the oldest first."""
        with self.snapshot():
            yield from read_changes(self.db, _to_second(since))

    def latest_changes(self, since: str, most: int) -> tuple[Counter[str], list[AssetChange]]:
        """Return the count of each kind of change from a date or time on, and the last `most`."""
        with self.snapshot():
            return latest_changes(self.db, _to_second(since), most)

    def accepted_failures(self) -> set[FailureRecord]:
        """Return the failures that `scanner accept` has marked as known."""
        return {FailureRecord(*each[:3]) for each in accepted_failures(self.db)}

    def failures(self) -> Iterator[FailureRecord]:
        """Yield what failed: in listing, in a step, in aggregation, or at an output."""
        sql = f"SELECT uri, step, reason FROM failures UNION ALL {_REFUSALS} ORDER BY 1, 2, 3"
        return (FailureRecord(*row) for row in self.db.execute(sql))

    def failures_in(
        self, workflow: str, among: Collection[str] | None = None
    ) -> Iterator[FailureRecord]:
        """Yield a workflow's failures; or, for "", those that no workflow (`among` some) has."""
        return (FailureRecord(*row) for row in self.db.execute(self._failures_in(workflow, among)))

    def count_failures(self, workflow: str, among: Collection[str] | None = None) -> int:
        """Return the number of failures that `failures_in` yields."""
        return int(self.db.value(f"SELECT count(*) FROM ({self._failures_in(workflow, among)})"))

    def _failures_in(self, workflow: str, among: Collection[str] | None) -> str:
        table = PlanTable(self.db)
        select = "SELECT uri, step, reason FROM failures INDEXED BY failures_by_plan WHERE plan IN"
        if workflow:
            return f"{select} {numbers(table.using(workflow) or [-1])}"
        others = [
            key
            for key in table.all_keys()
            if not any(among is None or name in among for name in table[key].workflows)
        ]
        return f"{select} {numbers([0, *others])} UNION ALL {_REFUSALS}"

    @cached_property
    def _public_urls(self) -> PublicUrls:
        configs = read_configs(self.db).values()
        urls = {prefix: url for each in configs for prefix, url in each.public_urls.items()}
        return PublicUrls(urls, SourceTable(self.db).all.values())

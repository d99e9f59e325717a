"""Uses the items to find assets, since there are fewer of them."""

from collections.abc import Mapping, Sequence

from scanner_builtins.search.catalog_set import CatalogSet
from scanner_builtins.search.index import Index, open_index
from scanner_builtins.search.selecting import holding_text
from scanner_builtins.search.store import Matches
from scanner_builtins.search.terms import EDGES, OWN_FIELDS, TIME_KEYS

_COMPLETE_AGGREGATORS = {"items", "scanner-core:items"}
"""Their items have every value of their assets' facets."""
_COMPUTED = {
    *OWN_FIELDS,
    *EDGES,
    *TIME_KEYS,
    *("geometry", "properties", "link_target", "asset_key", "asset_title", "roles"),
    *("dimensions", "latest", "series_id", "series_title", "shared_size", "ranges", "versions"),
}
"""An item's value of these is not simply the values of its assets.

It must name every field beside `properties` in a body, and each facet that the aggregator changes.
"""


def is_on_items(catalogs: CatalogSet, field: str) -> bool:
    """Return whether each value that an asset has in a field is certain to be its item's too."""
    if field.partition(".")[0] in _COMPUTED:
        return False
    used = (catalog.aggregators() for catalog in catalogs.members)
    return all(names is not None and names <= _COMPLETE_AGGREGATORS for names in used)


def candidate_assets(assets: Index, facets: Mapping[str, Sequence[str]]) -> Index:
    """Narrow an index to the assets whose items do not rule out the wanted values.

    It keeps a few assets with each facet, by which the facet's name is known to be right.
    """
    catalogs = assets.catalogs
    if assets.is_prepared(facets):
        return assets
    if not (fields := [field for field in facets if is_on_items(catalogs, field)]):
        return assets
    with open_index(catalogs, "items") as items:
        items.prepare(fields)
        possible, examples = items.live.copy(), Matches()
        for field in fields:
            if holders := items.having(field) & items.live:
                possible -= holders - holding_text(items, field, facets[field])
                examples.add(holders.min())
        if not items.is_small_share(possible):
            return assets
        return assets.within(catalogs.asset_numbers(possible | examples | items.duplicates))


def assets_of_items_with(assets: Index, field: str, texts: Sequence[str]) -> Matches | None:
    """Return the assets whose item has one of some values, or None if no item has the field."""
    with open_index(assets.catalogs, "items") as items:
        if not items.is_held(field):
            return None
        found = holding_text(items, field, texts) & items.live
        if items.duplicates:
            ids = {record.id for _, record in items.records(found)}
            found.update([n for n, record in items.records(items.duplicates) if record.id in ids])
        return assets.catalogs.asset_numbers(found)

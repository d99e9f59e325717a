"""Makes an asset's record from its facets, and places it in an item."""

from functools import lru_cache

import msgspec

from scanner_core.api.asset import Body, add_fields
from scanner_core.api.findings import Finding
from scanner_core.api.ids import asset_id, item_id, lone_item_id
from scanner_core.api.plain import plain
from scanner_core.api.space import to_box
from scanner_core.api.times import to_time
from scanner_core.engine.workflow.asset import AssetState
from scanner_core.engine.workflow.folding import Role, group_key
from scanner_core.engine.workflow.plan import UNSORTED, Plan

_ALREADY_PLAIN = frozenset((str, bool))
_TIME_FACETS = (("datetime", False), ("start_datetime", False), ("end_datetime", True))
_UNSORTED = Finding(UNSORTED, "no description covers this file")
_item_id = lru_cache(maxsize=1024, typed=True)(lambda *parts: item_id(parts[0], parts[1:]))


class Placement(msgspec.Struct, gc=False):
    """An asset's record and where it belongs."""

    body: Body
    group: str
    """The aggregator's key."""
    role: int = Role.DATA


def place(asset: AssetState, plan: Plan) -> Placement:
    """Put the facets in their standard form. One that has none is a failure, and is left out."""
    facets, grouping, entry = asset.facets, plan.grouping, asset.entry
    if not _ALREADY_PLAIN.issuperset(map(type, facets.values())):
        _make_plain(asset, plan)
    _settle_times(asset)
    size, modified = entry.size, entry.modified_ns
    if modified is None and asset.cache and (asset.cache.results or asset.cache.sha1):
        size, modified, _ = asset.cache.fingerprint
    body = add_fields({"type": "asset"}, asset, size, modified)
    body["categories"] = asset.categories

    collection = grouping.collection_id
    values = list(map(facets.get, grouping.aggregation_facets))
    is_alone = not values or None in values or entry.error
    if is_alone:
        item = lone_item_id(collection, asset.name, asset_id(asset.uri))
    else:
        try:
            item = _item_id(collection, *values)
        except TypeError:  # A list or mapping cannot be a key of the cache.
            item = item_id(collection, values)
    body["item_id"], body["collection_id"], body["properties"] = item, collection, facets
    if "bbox" in facets:
        try:
            body["bbox"] = to_box(facets.pop("bbox"))
        except ValueError as error:
            asset.fail("bbox", error)
    if isinstance(facets.get("geometry"), dict):
        body["geometry"] = facets.pop("geometry")
    if collection == UNSORTED:
        asset.findings += (_UNSORTED,)
    if not is_alone:
        return Placement(body, group_key(plan.aggregator.plugin.key(body, grouping)))
    if entry.error:
        return Placement(body, item, Role.STRAY)
    role = Role.DATA
    if values:
        role, facet = Role.STRAY, grouping.aggregation_facets[values.index(None)]
        asset.findings += (Finding("lacking", f"it lacks the aggregation facet '{facet}'", facet),)
    if rule := next((each for each in plan.companions if each.regex.search(asset.uri)), None):
        role = Role.COMPANION_BY_STEM if rule.by == "stem" else Role.COMPANION_BY_FOLDER
    return Placement(body, item, role)


def _make_plain(asset: AssetState, plan: Plan) -> None:
    facets, defaults = asset.facets, plan.defaults
    for key, value in list(facets.items()):
        if value is None:
            del facets[key]
        elif type(value) is not str and value is not defaults.get(key):
            facets[key] = plain(value)
            if facets[key] is None and key in ("bbox", *dict(_TIME_FACETS)):
                del facets[key]


def _settle_times(asset: AssetState) -> None:
    facets = asset.facets
    for key, is_end in _TIME_FACETS:
        if key in facets:
            try:
                if facets[key] == "":
                    del facets[key]
                else:
                    facets[key] = to_time(facets[key], end=is_end)
            except ValueError as error:
                del facets[key]
                asset.fail(key, error)
    if "end_datetime" in facets and facets.get("start_datetime", "") > facets["end_datetime"]:
        start, end = facets.pop("start_datetime"), facets.pop("end_datetime")
        asset.fail("time_range", ValueError(f"the range runs backwards, from {start} to {end}"))

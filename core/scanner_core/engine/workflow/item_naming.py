"""Works out the id of the item that an asset's facets put it in."""

import re
from functools import lru_cache

from scanner_core.api.asset import Facets
from scanner_core.api.ids import item_id
from scanner_core.api.templates import FacetTemplate
from scanner_core.engine.workflow.folding import PlanSummary

# Outputs use an item's id as a file name and as a segment of a URL.
_USABLE = re.compile(r"[A-Za-z0-9_][A-Za-z0-9_.:+=@~,-]{0,199}")
_item_id = lru_cache(maxsize=1024, typed=True)(lambda *parts: item_id(parts[0], parts[1:]))
_template = lru_cache(maxsize=256)(FacetTemplate)


class LackingFacet(Exception):
    """The asset lacks a facet that its item's id needs. The arguments are a message and a name."""


def shared_item(plan: PlanSummary, facets: Facets, uri: str, name: str) -> str | None:
    """Return the item's id, or None if the plan makes an item of each asset.

    Raises LackingFacet, or ValueError if a chosen id cannot be used.
    """
    collection, names = plan.grouping.collection_id, plan.grouping.aggregation_facets
    values = list(map(facets.get, names))
    if None in values:
        facet = names[values.index(None)]
        raise LackingFacet(f"it lacks the aggregation facet '{facet}'", facet)
    if plan.item_id:
        own = {"uri": uri, "filename": name, "collection_id": item_id(collection, ())}
        return _chosen_id(_template(plan.item_id), own | facets)
    if not values:
        return None
    try:
        return _item_id(collection, *values)
    except TypeError:  # A list or mapping cannot be a key of the cache.
        return item_id(collection, values)


def _chosen_id(template: FacetTemplate, facets: Facets) -> str:
    if (id := template.fill(facets)) is None:
        facet = next(each for each in template.get_identifiers() if facets.get(each) is None)
        raise LackingFacet(f"it lacks the facet '{facet}', which `item_id` names", facet)
    if not _USABLE.fullmatch(id):
        raise ValueError(
            f"'{id[:200]}' cannot be an item's id. An id has at most 200 letters, digits and "
            "signs from _.:+=@~,- and starts with a letter, a digit or _"
        )
    return id

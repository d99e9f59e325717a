"""Scanner's records as STAC 1.1. The functions are pure; their caller adds the structural links."""

from scanner_stac.links import link_to_item
from scanner_stac.mapping import (
    PREVIEW,
    STAC_VERSION,
    StacMapping,
    stac_catalog,
    stac_collection,
    stac_item,
)

__all__ = [
    "PREVIEW",
    "STAC_VERSION",
    "StacMapping",
    "link_to_item",
    "stac_catalog",
    "stac_collection",
    "stac_item",
]

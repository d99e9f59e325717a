"""Declares each extension whose fields a document has, whichever facet or listener added them."""

from collections.abc import Iterable
from functools import lru_cache

from scanner_core import Body, Facets, hookimpl
from scanner_stac.fields import BAND_FIELDS

hooks_version = 1
result_version = 1

_BY_PREFIX = {
    "alternate": "alternate-assets/v1.2.0",
    "cmip6:": "cmip6/v1.0.0",
    "cube:": "datacube/v2.2.0",
    "eo:": "eo/v2.0.0",
    "file:": "file/v2.1.0",
    "proj:": "projection/v2.0.0",
    "raster:": "raster/v2.0.0",
    "sar:": "sar/v1.3.0",
    "sat:": "sat/v1.0.0",
    "sci:": "scientific/v1.0.0",
    "deprecated": "version/v1.2.0",
    "view:": "view/v1.0.0",
}
_NONE = frozenset[str]()
_ONLY_IN_EO_2 = [name for name in BAND_FIELDS if name.startswith("eo:")]
_NOT_FOR_ASSETS_ALONE = ("cmip6:", "sat:", "sci:", "view:")
"""Their schemas refuse an item that has their fields only on its assets."""


@hookimpl(trylast=True)
def extend_document(format: str, document: Body) -> None:
    if format == "stac_item":
        own, assets = tuple(document["properties"]), document["assets"].values()
    else:
        own = (*document, *_names([document["summaries"]]))
        assets = [*document.get("assets", {}).values(), *document.get("item_assets", {}).values()]
    names = _names(assets)
    if "eo:bands" in names and not names.union(own).isdisjoint(_ONLY_IN_EO_2):
        for asset in assets:  # No version of the extension has both.
            if "eo:bands" in asset:
                asset["scanner:eo:bands"] = asset.pop("eo:bands")
        names -= {"eo:bands"}
    found = _schemas(own, names)
    if declared := document["stac_extensions"]:
        # A version that the user or another listener chose stands.
        chosen = {url.rsplit("/", 2)[0] for url in declared}
        found = tuple(url for url in found if url.rsplit("/", 2)[0] not in chosen)
    document["stac_extensions"] = [*declared, *found]


def _names(objects: Iterable[Facets]) -> frozenset[str]:
    names = _NONE.union(*objects)
    if "bands" not in names:
        return names
    bands = (band for each in objects for band in each.get("bands", ()))
    return names.union(*(band for band in bands if isinstance(band, dict)))


@lru_cache(maxsize=1024)
def _schemas(own: tuple[str, ...], of_assets: frozenset[str]) -> tuple[str, ...]:
    prefixes = set(map(_prefix, of_assets)).difference(_NOT_FOR_ASSETS_ALONE)
    prefixes.update(map(_prefix, own))
    paths = _BY_PREFIX | {"eo:": "eo/v1.1.0"} if "eo:bands" in of_assets else _BY_PREFIX
    return tuple(
        f"https://stac-extensions.github.io/{path}/schema.json"
        for prefix, path in paths.items()
        if prefix in prefixes
    )


def _prefix(name: str) -> str:
    return "".join(name.partition(":")[:2])

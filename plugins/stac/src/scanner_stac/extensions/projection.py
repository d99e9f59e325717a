"""The projection extension, from the facets `crs`, `shape` and `transform`."""

import re
from collections.abc import Sequence

from scanner_core import Body, Facets, hookimpl
from scanner_stac.fields import is_valid

hooks_version = 1
result_version = 1

_CRS_CODE = re.compile(r"[A-Z][A-Z0-9_]*:\w+")
_WKT2 = re.compile(r"[A-Z]+CRS\[.*\]", re.DOTALL)


@hookimpl
def extend_document(format: str, document: Body, assets: Sequence[tuple[Body, Body]]) -> None:
    if format == "stac_item":
        _extend(document["properties"])
        for asset, _ in assets:
            _extend(asset)


def _extend(fields: Facets) -> None:
    if "crs" in fields and isinstance(crs := fields["crs"], str):
        if _CRS_CODE.fullmatch(crs):
            fields["proj:code"] = crs
        elif _WKT2.fullmatch(crs):
            fields["proj:wkt2"] = crs
    if "shape" in fields:
        _add_list(fields, "shape", ("height", "width"))
    if "transform" in fields:
        _add_list(fields, "transform", "abcdef")


def _add_list(fields: Facets, name: str, keys: Sequence[str]) -> None:
    if isinstance(given := fields[name], dict):
        values = [given.get(key) for key in keys]
        if is_valid(f"proj:{name}", values):
            fields[f"proj:{name}"] = values

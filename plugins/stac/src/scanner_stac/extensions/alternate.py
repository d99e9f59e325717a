"""The alternate assets extension, from the facet `alternate`: other addresses by name."""

from collections.abc import Sequence

from scanner_core import Body, hookimpl
from scanner_stac.links import to_href

hooks_version = 1
result_version = 1


@hookimpl
def extend_document(assets: Sequence[tuple[Body, Body]]) -> None:
    for asset, _ in assets:
        if "alternate" in asset:
            asset["alternate"] = {
                name: {"href": to_href(given)} if isinstance(given, str) else given
                for name, given in asset["alternate"].items()
            }

"""The check `duplicate`: it names what no two files should share."""

import re
from collections.abc import Sequence

from scanner_core import CheckedItem, hookimpl

hooks_version = 1
result_version = 1

_IDENTIFIERS = {"checksum": "content", "sha1": "content", "tracking_id": "tracking_id"}
_ANY_IDENTIFIER = re.compile(f'"(?:{"|".join(_IDENTIFIERS)})"'.encode())


@hookimpl
def check_items(items: Sequence[CheckedItem]) -> None:
    for item in items:
        # An item has each facet of its assets, or names it among those with too many values.
        if not _ANY_IDENTIFIER.search(item.record.json):
            continue
        for body in item.assets:
            if body.get("size") != 0 and "link_target" not in body and "data" in body["categories"]:
                item.identifiers += [
                    (body["location"], name, value)
                    for facet, name in _IDENTIFIERS.items()
                    if (value := body["properties"].get(facet)) and isinstance(value, str)
                ]

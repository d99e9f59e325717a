"""The check `duplicate`: it names what no two files should share."""

from collections.abc import Sequence

from scanner_core import CheckedItem, hookimpl

hooks_version = 1
result_version = 1

_IDENTIFIERS = {"checksum": "content", "sha1": "content", "tracking_id": "tracking_id"}


@hookimpl
def check_items(items: Sequence[CheckedItem]) -> None:
    for item in items:
        # An item has each facet of its assets, or names it among those with too many values.
        record = item.record.json
        if b'"checksum"' not in record and b'"sha1"' not in record and b'"tracking_' not in record:
            continue
        for body in item.assets:
            if body.get("size") != 0 and "link_target" not in body and "data" in body["categories"]:
                item.identifiers += [
                    (body["location"], name, value)
                    for facet, name in _IDENTIFIERS.items()
                    if (value := body["properties"].get(facet)) and isinstance(value, str)
                ]

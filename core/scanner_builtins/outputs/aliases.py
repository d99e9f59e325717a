"""Publishes a file once, however many links lead to it. Plugins may import this module."""

import re
from collections import defaultdict
from collections.abc import Sequence

from scanner_core import Body

_BEHIND_LINKS = re.compile("/(files|latest)/")
"""ESGF archives keep their files in the one and a moving link in the other. People cite neither."""


def without_aliases(assets: Sequence[Body]) -> list[Body]:
    """Keep one of the names that links give a file, and any that a rule gave a key of its own."""
    names = defaultdict[str, list[Body]](list)
    for asset in assets:
        names[asset.get("link_target") or asset["location"]].append(asset)
    kept = set[str]()
    for same in names.values():
        by_key: dict[str | None, Body] = {}
        for asset in sorted(same, key=_preference):
            by_key.setdefault(asset.get("asset_key"), asset)
        kept.update(each["location"] for key, each in by_key.items() if key or len(by_key) == 1)
    return [asset for asset in assets if asset["location"] in kept]


def _preference(asset: Body) -> tuple[int, bool, str]:
    location = asset["location"]
    return len(_BEHIND_LINKS.findall(location)), "link_target" in asset, location

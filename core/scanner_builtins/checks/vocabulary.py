"""The check `vocabulary`: values that a description's `vocabulary` does not allow."""

import difflib
from collections.abc import Sequence
from functools import lru_cache

from scanner_core import CheckedAsset, Finding, as_text, hookimpl

hooks_version = 1
result_version = 1


@hookimpl
def check_assets(assets: Sequence[CheckedAsset]) -> None:
    for asset in assets:
        if not (vocabulary := asset.vocabulary):
            continue
        facets = asset.body["properties"]
        for facet, allowed in vocabulary.items():
            value = facets.get(facet)
            if value is None or (type(value) is str and value in allowed):
                continue
            for each in value if isinstance(value, list) else [value]:
                asset.findings += _findings(facet, as_text(each), allowed)


@lru_cache(maxsize=4096)
def _findings(facet: str, value: str, allowed: frozenset[str]) -> tuple[Finding, ...]:
    # CMOR writes several values, such as a file's realms, with spaces between them.
    if value in allowed or allowed.issuperset(value.split()):
        return ()
    by_lower_case = {each.lower(): each for each in sorted(allowed)}
    closest = difflib.get_close_matches(value.lower(), by_lower_case, 1, 0)
    advice = "".join(f"; the nearest allowed value is '{by_lower_case[each]}'" for each in closest)
    return (Finding("vocabulary", f"{facet} '{value}' is not in the vocabulary{advice}", facet),)

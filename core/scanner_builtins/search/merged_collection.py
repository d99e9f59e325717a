"""One collection from its parts in several catalogs."""

from collections import ChainMap
from collections.abc import Sequence
from typing import Any, TypeGuard

from scanner_builtins.aggregators.merging import MOST_VALUES
from scanner_core import Body, BoxUnion, as_text


def merged_collection(parts: Sequence[Body], repeated_items: int) -> Body:
    """Merge counts, extents and summaries. Any other field is that of the first part with it."""
    body = dict(ChainMap(*parts))
    body["item_count"] = sum(part["item_count"] for part in parts) - repeated_items
    if len(parts) > 1:
        body["extent"] = _extent([part["extent"] for part in parts])
        body["summaries"] = _summaries([part["summaries"] for part in parts])
    return body


def is_range(summary: Any) -> TypeGuard[dict[str, Any]]:
    return isinstance(summary, dict) and summary.keys() == {"minimum", "maximum"}


def _extent(extents: list[Body]) -> Body:
    merged: Body = {}
    if boxes := [each["spatial"]["bbox"][0] for each in extents if "spatial" in each]:
        union = BoxUnion()
        for box in boxes:
            union.add(box)
        merged["spatial"] = {"bbox": [union.box()]}
    if intervals := [each["temporal"]["interval"][0] for each in extents if "temporal" in each]:
        starts, ends = zip(*intervals, strict=True)
        merged["temporal"] = {"interval": [[min(starts), None if None in ends else max(ends)]]}
    return merged


def _summaries(parts: list[Body]) -> Body:
    """Leave out a facet that some part lacks, since it may have had too many values there."""
    shared = [name for name in parts[0] if all(name in part for part in parts)]
    merged = {name: _summary([part[name] for part in parts]) for name in shared}
    return {name: summary for name, summary in merged.items() if summary is not None}


def _summary(summaries: list[Any]) -> Any:
    values = [v for each in summaries for v in (each.values() if is_range(each) else each)]
    numbers = {value for value in values if type(value) in (int, float)}
    others = {as_text([value]): value for value in values if type(value) not in (int, float)}
    if any(map(is_range, summaries)):
        return None if others else {"minimum": min(numbers), "maximum": max(numbers)}
    distinct = [*sorted(numbers), *sorted(others.values(), key=as_text)]
    return distinct if len(distinct) <= MOST_VALUES else None

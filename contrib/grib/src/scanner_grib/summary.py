"""The facets that the fields of a GRIB file have between them."""

import datetime as dt
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from itertools import pairwise
from typing import Any

from scanner_core import BoxUnion, Facets, ScannerError, time_span, to_time
from scanner_grib.decoding import DecodingError
from scanner_grib.fields import Field, Product
from scanner_grib.messages import Header
from scanner_grib.periods import Period


def describe(headers: Iterable[Header], report: Callable[[str, str], None]) -> Facets:
    products: dict[Product, None] = {}  # A set that keeps the order of the file.
    periods: set[Period] = set()
    members: set[int | None] = set()
    count, why_no_time = 0, ""
    for count, header in enumerate(headers, 1):
        try:
            field = Field(header)
        except (DecodingError, ValueError, TypeError) as error:
            raise ScannerError(f"field {count:,} cannot be decoded: {error}") from error
        products[field.product] = None
        members.add(field.member)
        try:
            periods.add(field.period())
        except (ValueError, OverflowError) as error:
            why_no_time = why_no_time or f"field {count:,} has no valid time: {error}"
    if why_no_time:
        report("no_time", why_no_time)

    grids = {each.grid for each in products}
    if reasons := sorted({grid.why_no_box for grid in grids if not grid.box}):
        report("no_box", "; ".join(reasons))
    variables = {each.name: dict(each.descriptions) for each in reversed(products)}
    members.discard(None)
    is_ensemble = len(members) > 1 or any(each.is_ensemble for each in products)
    has_one_spacing = len({grid.spacing for grid in grids}) == 1
    facets: Facets = {
        "variables": [{"name": name} | variables[name] for name in sorted(variables)],
        "message_count": count,
        "bbox": BoxUnion(grid.box for grid in grids if grid.box).box(),
        "centre": _one_or_list(each.centre for each in products),
        "edition": _one_or_list(each.edition for each in products),
        "grid_type": _one_or_list(grid.type for grid in grids),
        "grid_spacing": next(iter(grids)).spacing_facet() if has_one_spacing else None,
        "vertical": _vertical(products),
        "ensemble_members": len(members) if is_ensemble and members else None,
        **(_times(periods) if periods else {}),
    }
    return {name: value for name, value in facets.items() if value is not None}


def _one_or_list(values: Iterable[Any]) -> Any:
    known = sorted(set(values) - {None}, key=str)
    return known[0] if len(known) == 1 else known or None


def _vertical(products: Iterable[Product]) -> Facets | None:
    """Describe the type of level that has the most values."""
    levels: dict[tuple[str, str], set[float]] = defaultdict(set)
    for level in filter(None, (each.level for each in products)):
        levels[level.name, level.units].add(level.value)
    if not levels:
        return None
    name, units = max(sorted(levels), key=lambda each: len(levels[each]))
    found = levels[name, units]
    return {"name": name, "units": units, "min": min(found), "max": max(found), "count": len(found)}


def _times(periods: Collection[Period]) -> Facets:
    # Of those that end last, an instant covers more than an interval, whose end is exclusive.
    last = max(periods, key=lambda each: (each.end, each.start))
    kind = "interval" if any(each.start < each.end for each in periods) else "instant"
    return {
        **time_span(min(each.start for each in periods), last.end, bounds=last.start < last.end),
        "reference_datetime": to_time(min(each.reference for each in periods)),
        "time_kind": "climatology" if any(each.is_climatology for each in periods) else kind,
        "time_step": _step(sorted({each.end for each in periods})),
    }


def _step(times: list[dt.datetime]) -> str | None:
    """Return the ISO 8601 duration between sorted times, if it is always the same."""
    months = {12 * (b.year - a.year) + b.month - a.month for a, b in pairwise(times)}
    if len(months) == 1 and len({(each.day, each.time()) for each in times}) == 1:
        count = months.pop()
        return f"P{count}M" if count % 12 else f"P{count // 12}Y"
    if len(steps := {int((b - a).total_seconds()) for a, b in pairwise(times)}) != 1:
        return None
    seconds = steps.pop()
    forms = {86_400: "P{}D", 3600: "PT{}H", 60: "PT{}M", 1: "PT{}S"}
    return next(form.format(seconds // unit) for unit, form in forms.items() if not seconds % unit)

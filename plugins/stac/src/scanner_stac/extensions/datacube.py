"""The datacube extension, from the facets `dimensions` and `variables`."""

import re
from collections.abc import Sequence
from typing import Any, cast

from scanner_core import Body, Facets, hookimpl, time_range

hooks_version = 1
result_version = 1

_AXES = {"lon": "x", "longitude": "x", "lat": "y", "latitude": "y"}
_GRID_AXES = {"x": "x", "rlon": "x", "west_east": "x", "y": "y", "rlat": "y", "south_north": "y"}
_MEMBERS = re.compile(r"ens|ensemble|(ensemble_)?member(_id)?|number|reali[sz]ation", re.I)
_VARIABLE_FIELDS = {"long_name": "description", "units": "unit", "standard_name": "standard_name"}


@hookimpl
def extend_document(document: Body, record: Body, assets: Sequence[tuple[Body, Body]]) -> None:
    cubes = []
    for asset, member in assets:
        if "dimensions" in (facets := member["properties"]) and _is_cube(facets):
            cubes.append(facets)
            _remove_facets(asset)
    if cubes:
        _remove_facets(document["properties"])
        document["properties"] |= _fields(record, cubes)


def _remove_facets(fields: Facets) -> None:
    fields.pop("dimensions", None)
    fields.pop("variables", None)


def _is_cube(facets: Facets) -> bool:
    """Return whether it has `dimensions` and `variables` as the NetCDF reader returns them."""
    variables = facets.get("variables")
    return (
        isinstance(facets.get("dimensions"), dict)
        and isinstance(variables, list)
        and all(isinstance(each, dict) and isinstance(each.get("name"), str) for each in variables)
    )


def _fields(item: Body, cubes: Sequence[Facets]) -> Facets:
    """Describe an item as the one cube that its assets make together."""
    variables = {each["name"]: each for facets in cubes for each in facets["variables"]}
    names = dict.fromkeys(name for facets in cubes for name in facets["dimensions"])
    return {
        "cube:dimensions": {name: _dimension(name, item, cubes) for name in names},
        "cube:variables": {name: _variable(variables[name]) for name in sorted(variables)},
    }


def _dimension(name: str, item: Body, cubes: Sequence[Facets]) -> dict[str, Any]:
    cubes = [facets for facets in cubes if name in facets["dimensions"]]
    times, box = time_range(item["properties"]), item.get("bbox")
    if times and any(
        facets.get("time_dimension", "time") in (name, name.lower()) for facets in cubes
    ):
        end = None if item["properties"].get("ongoing") is True else times[1]
        step = _agreed(cubes, "time_step", str)
        return {"type": "temporal", "extent": [times[0], end]} | ({"step": step} if step else {})
    if vertical := _vertical(name, cubes):
        return vertical
    spacing = _agreed(cubes, "grid_spacing", dict) or {}
    if (axis := _AXES.get(name.lower())) and box:
        west, south, east, north = box
        extent = [south, north] if axis == "y" else [west, east + 360 if east < west else east]
        found = {"type": "spatial", "axis": axis, "extent": extent}
        if spacing.get("units") == "degrees" and _is_number(spacing.get(axis)):
            found["step"] = spacing[axis]
        return found
    other: dict[str, Any] = {"type": "other", "extent": [None, None]}
    # A spatial dimension needs an extent in its own coordinates, which the box does not give.
    if (axis := _GRID_AXES.get(name.lower())) and _is_number(spacing.get(axis)):
        return other | {"step": spacing[axis]} | _unit(spacing)
    if _MEMBERS.fullmatch(name) and (count := _agreed(cubes, "ensemble_members", int)):
        return other | {"description": f"{count} ensemble members in each file"}
    return other


def _vertical(name: str, cubes: Sequence[Facets]) -> dict[str, Any] | None:
    levels = [
        each
        for facets in cubes
        if isinstance(each := facets.get("vertical"), dict) and each.get("name") == name
    ]
    ends = [each.get(key) for each in levels for key in ("min", "max")]
    if not ends or not all(map(_is_number, ends)):
        return None
    if any(each.get("units") != levels[0].get("units") for each in levels):
        return None
    numbers = cast("list[float]", ends)
    return {"type": "spatial", "axis": "z", "extent": [min(numbers), max(numbers)]} | _unit(
        levels[0]
    )


def _agreed(cubes: Sequence[Facets], name: str, kind: type) -> Any:
    """Return a facet's value if the assets that have it agree, and it is of this type."""
    first, *rest = [facets[name] for facets in cubes if name in facets] or [None]
    return first if type(first) is kind and all(each == first for each in rest) else None


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)


def _unit(facet: Facets) -> Facets:
    return {"unit": str(facet["units"])} if facet.get("units") else {}


def _variable(variable: dict[str, Any]) -> dict[str, Any]:
    known = {new: str(variable[old]) for old, new in _VARIABLE_FIELDS.items() if variable.get(old)}
    return {"type": "data", "dimensions": variable.get("dimensions", [])} | known

"""The facets `vertical` and `ensemble_members`."""

import math
import re
from collections import Counter

from scanner_core import Facets
from scanner_netcdf.header import Variable, distinct
from scanner_netcdf.layout import Layout

_VERTICAL_STANDARD_NAMES = re.compile(
    r"altitude|height|depth|air_pressure|sea_water_pressure|model_level_number"
    r"|(?:height_above|depth_below)_\w+|(?:atmosphere|ocean)_\w+_coordinate\w*"
)
_VERTICAL_NAMES = re.compile(
    r"(?i)p?lev(?:el)?s?|pressure(?:_level)?|depth[tuvw]?|height|alt(?:itude)?"
)
_PRESSURE_UNITS = frozenset(("Pa", "hPa", "kPa", "mb", "mbar", "millibar", "millibars", "dbar"))
_MEMBER_DIMENSIONS = frozenset(
    ("realization", "member", "members", "member_id", "ens", "ensemble", "ensemble_member")
)
_MOST_LEVELS = 1_000_000


def level_facets(layout: Layout) -> Facets:
    # A unit such as `degrees_north` or `days since` rules a coordinate out, with no more reads.
    others = [
        each
        for each in layout.variables
        if each in layout.coordinates
        and len(each.shape) < 2
        and not (each.units.startswith("degree") or " since " in each.units)
    ]
    facets: Facets = {}
    if vertical := _vertical(layout, [each for each in others if _is_vertical(each)]):
        facets["vertical"] = vertical
    counts = [math.prod(each.shape) for each in others if _is_member(each)]
    counts += [n for name, n in layout.dimensions.items() if name.lower() in _MEMBER_DIMENSIONS]
    if counts and counts[0]:
        facets["ensemble_members"] = counts[0]
    return facets


def _is_vertical(variable: Variable) -> bool:
    if variable.text("axis").upper() == "Z":
        return True
    # A field such as the depth of the sea floor is no set of levels.
    if variable.shape and not variable.is_axis:
        return False
    return bool(
        variable.text("positive").lower() in ("up", "down")
        or variable.units in _PRESSURE_UNITS
        or _VERTICAL_STANDARD_NAMES.fullmatch(variable.text("standard_name"))
        or _VERTICAL_NAMES.fullmatch(variable.name)
    )


def _is_member(variable: Variable) -> bool:
    return variable.text("standard_name") == "realization" or (
        variable.name == "number" and "ensemble" in variable.text("long_name").lower()
    )


def _vertical(layout: Layout, candidates: list[Variable]) -> Facets | None:
    """Describe the coordinate that the most data variables run along."""
    if not candidates:
        return None
    terms = {t for v in layout.having("formula_terms") for t in layout.named_by(v, "formula_terms")}
    uses = Counter(name for each in layout.data() for name in each.dimensions)
    for each in sorted(candidates, key=lambda v: (-uses[v.name], not v.shape)):
        if math.prod(each.shape) > _MOST_LEVELS or (each in terms and not each.is_axis):
            continue
        if (levels := distinct(each.values())).size:
            # Seven digits are what a 32-bit float holds.
            least, greatest = (float(f"{level:.7g}") for level in (levels[0], levels[-1]))
            named = {"name": each.name, "units": each.units or None}
            return named | {"min": least, "max": greatest, "count": levels.size}
    return None

"""The data variables of a file, by which intake-esm finds and joins it."""

import re
from collections.abc import Sequence
from typing import Any

from scanner_core import Facets

VARIABLE_FACETS = ("variable_id", "variable", "var", "variable_name")

# What models write beside their data, and no attribute marks as a coordinate.
_BOOKKEEPING = re.compile(
    r"(?i).*_(bnds|bounds?)|(date|time)_written|average_(T1|T2|DT)|date(sec)?|n[ds]cur|nsteph?"
    r"|m[cds](date|sec|cur)"
)
_GRID = re.compile(
    r"ANGLET?|[TU](AREA|LAT|LONG?)|D[XY][TU]|H(T[NE]?|U[SW]?)|KM[TU]|REGION_MASK|dzw?|[tu]area"
    r"|tmask|gw|hy[ab][im]|area|land(frac|mask)"
)


def data_variables(facets: Facets, variable_facet: str | None) -> list[str]:
    """intake-esm cannot join files whose variable is empty, so there is always one."""
    described = facets.get("variables")
    described = described if isinstance(described, list) else ()
    for name in (variable_facet,) if variable_facet else VARIABLE_FACETS:
        if not (value := facets.get(name)):
            continue
        if type(value) is str and not described:
            return [value]
        named = [each for each in (value if type(value) is list else [value]) if type(each) is str]
        # A part of a file's name may stand for several variables, as `met` or `all` do.
        if named and (variable_facet or not described or named[0] in map(_name, described)):
            return named
    return _from_header(described, facets.get("time_dimension", "time")) or ["unknown"]


def _from_header(described: Sequence[Any], time: Any) -> list[str]:
    """Return those that vary in time; with none, those with dimensions; with none, all."""
    variables = {
        name: each.get("dimensions", [time]) if isinstance(each, dict) else [time]
        for each in described
        if (name := _name(each)) and not _BOOKKEEPING.fullmatch(name)
    }
    in_time = [n for n, dims in variables.items() if any(time in (d, d.lower()) for d in dims)]
    arrays = [name for name, dims in variables.items() if dims and not _GRID.fullmatch(name)]
    return in_time or arrays or list(variables)


def _name(variable: Any) -> str | None:
    name = variable.get("name") if isinstance(variable, dict) else variable
    return name if isinstance(name, str) else None

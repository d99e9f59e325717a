"""A header's facets."""

from scanner_core import Facets
from scanner_netcdf.header import Header, Variable
from scanner_netcdf.layout import Layout
from scanner_netcdf.places import box
from scanner_netcdf.times import time_facets


def describe(header: Header) -> Facets:
    layout = Layout(header)
    data = [each for each in layout.variables if each not in layout.coordinates]
    facets: Facets = {"variables": list(map(_described, data))}
    dimensions = {
        name: length
        for each in reversed(layout.variables)
        for name, length in zip(each.dimensions, each.shape, strict=False)
    }
    if dimensions:
        facets["dimensions"] = dict(sorted(dimensions.items()))
    facets |= time_facets(layout, header.attributes)
    if found := box(layout):
        facets["bbox"] = found
    return facets


def _described(variable: Variable) -> Facets:
    found: Facets = {"name": variable.path}
    for attribute in ("standard_name", "long_name", "units"):
        if text := variable.text(attribute):
            found[attribute] = text
    if variable.dimensions or not variable.shape:
        found["dimensions"] = list(variable.dimensions)
    return found

"""Leaves out the coordinate values that a quality flag marks as bad."""

import re

import numpy as np
from numpy.typing import NDArray

from scanner_netcdf.header import Variable
from scanner_netcdf.layout import Layout

_BAD = re.compile(r"(?i)(?:^|_)(?<!not_)(?:bad|fail|failed|invalid|missing)(?:_|$)")


def trusted(layout: Layout, variable: Variable) -> Variable:
    """Return a variable without the values that its `ancillary_variables` reject."""
    if "ancillary_variables" in variable.attribute_names:
        for flags in layout.named_by(variable, "ancillary_variables"):
            meanings = flags.text("flag_meanings").split()
            codes = zip(flags.numbers("flag_values"), meanings, strict=False)
            if bad := [code for code, meaning in codes if _BAD.search(meaning)]:
                variable = unflagged(variable, flags, bad)
    return variable


def unflagged(variable: Variable, flags: Variable | None, bad: list[float]) -> Variable:
    """Return a variable without the values whose flag, a number or a digit, is one of `bad`."""
    if flags is None or flags.shape != variable.shape:
        return variable

    def is_bad(rows: slice) -> NDArray[np.bool_]:
        stored = flags.read(rows)
        if stored is None:
            return np.zeros((), bool)
        if stored.dtype.kind in "iuf":
            return np.isin(stored, bad)
        return np.isin(stored.astype("S"), [b"%d" % each for each in bad])

    return variable.without(is_bad)

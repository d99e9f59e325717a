"""Turns what libraries return into plain JSON values."""

import math
from collections.abc import Mapping
from numbers import Number
from typing import Any, SupportsFloat

from scanner_core.api.times import to_time


def plain(value: Any) -> Any:
    """Return NumPy values, bytes, dates and sets as JSON values. NaN and infinity become None."""
    if isinstance(value, str):
        return str(value) if value.isascii() else value.encode(errors="replace").decode()
    if value is None or isinstance(value, bool):
        return value
    if isinstance(value, int):
        return int(value) if -(2**63) <= value < 2**64 else str(value)
    if isinstance(value, float):
        return float(value) if math.isfinite(value) else None
    if isinstance(value, bytes | bytearray):
        return value.decode(errors="replace")
    if isinstance(value, Mapping):
        return {str(plain(key)): plain(each) for key, each in value.items()}
    if isinstance(value, list | tuple):  # A footprint has hundreds of numbers, which need no call.
        return [v if type(v) is float and math.isfinite(v) else plain(v) for v in value]
    if isinstance(value, set | frozenset):
        return sorted(map(plain, value), key=str)
    if hasattr(value, "year"):
        return to_time(value)
    if getattr(getattr(value, "dtype", None), "kind", "") == "M":
        return plain(value.astype("datetime64[s]").tolist())
    # A NumPy long double has no Python equal, and lists as itself.
    if hasattr(value, "tolist") and type(listed := value.tolist()) is not type(value):
        return plain(listed)
    if isinstance(value, Number) and isinstance(value, SupportsFloat):
        return plain(float(value))
    return str(value)

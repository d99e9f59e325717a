"""Converts a facet to the type that a description's `types` declares."""

import math
import re
from typing import Any, Literal

from scanner_core.api.ids import as_text

FacetType = Literal["number", "integer", "boolean", "list"]

_INTEGER = re.compile(r"[-+]?0*[0-9]{1,18}")
_DECIMAL = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
_BOOLEANS = dict.fromkeys(("true", "yes", "on", "1"), True) | dict.fromkeys(
    ("false", "no", "off", "0"), False
)


def convert_facet(value: Any, kind: FacetType) -> Any:
    """Return the value as that type, or raise ValueError. A list is converted value by value."""
    if kind == "list":
        if isinstance(value, str):
            return [part for each in value.split(",") if (part := each.strip())]
        return value if isinstance(value, list) else [value]
    if isinstance(value, list):
        return [convert_facet(each, kind) for each in value]
    text = as_text(value).strip()
    if kind == "boolean":
        if text.lower() in _BOOLEANS:
            return _BOOLEANS[text.lower()]
    elif _INTEGER.fullmatch(text):
        return int(text)
    elif _DECIMAL.fullmatch(text) and math.isfinite(number := float(text)):
        if kind == "number":
            return number
        if number.is_integer() and abs(number) < 2**53:  # A larger one may have been rounded.
            return int(number)
    raise ValueError(f"'{text[:200]}' is not {'an' if kind == 'integer' else 'a'} {kind}")

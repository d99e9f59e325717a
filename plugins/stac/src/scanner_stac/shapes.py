"""One type for each column of JSON values that need not agree with each other."""

from collections import defaultdict
from collections.abc import Callable
from typing import Any

import pyarrow as pa  # type: ignore[import-untyped]

from scanner_core import as_text

_MOST_FIELDS = 100
"""Every field of a struct is a column that every row pays for. An object with more is a map."""
_SCALARS = {bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}
_EXACT = range(-(2**63), 2**63)

_NOT_FINITE = ("nan", "inf", "-inf")
"""JSON has to spell such a `nodata` as text. A column of floats can hold it."""

Convert = Callable[[Any], Any]


class Shape:
    """What the values at one place have been, and so the narrowest type that holds them all.

    Whole and other numbers make floats. Lists and single values make lists. Any other mixture
    makes text.
    """

    def __init__(self) -> None:
        self._scalars: set[type] = set()
        self._has_lists = False
        self._nested: Shape | None = None
        self.fields = defaultdict[str, Shape](Shape)

    def add(self, value: Any) -> None:
        if type(value) is not list:
            return self._add_one(value)
        self._has_lists = True
        for each in value:
            self._add_one(each)

    def _add_one(self, value: Any) -> None:
        kind = type(value)
        if kind is dict and value:
            for name, each in value.items():
                is_number = name == "nodata" and each in _NOT_FINITE
                self.fields[name].add(0.0 if is_number else each)
        elif kind is list:
            self._nested = self._nested or Shape()
            self._nested.add(value)
        elif value is not None:  # Parquet has no empty struct, so `{}` counts as text.
            is_text = kind is dict or (kind is int and value not in _EXACT)
            self._scalars.add(str if is_text else kind)

    def _merge(self, other: "Shape") -> None:
        self._scalars |= other._scalars
        self._has_lists |= other._has_lists
        if other._nested:
            self._nested = self._nested or Shape()
            self._nested._merge(other._nested)
        for name, shape in other.fields.items():
            self.fields[name]._merge(shape)

    def column(self, unknown: pa.DataType = _SCALARS[str]) -> tuple[pa.DataType, Convert]:
        """Return the type, and a function that makes any value that was added, but None, fit it.

        `unknown` is the type for a place that has had only nulls.
        """
        kind, convert = self._element(unknown)
        if not self._has_lists:
            return kind, convert
        return pa.list_(kind), lambda value: [
            None if each is None else convert(each)
            for each in (value if type(value) is list else [value])
        ]

    def _element(self, unknown: pa.DataType) -> tuple[pa.DataType, Convert]:
        scalars = {float} if self._scalars == {int, float} else self._scalars
        if not (scalars or self._nested or self.fields):
            return unknown, as_text
        if len(scalars) + bool(self._nested) + bool(self.fields) != 1 or scalars == {str}:
            return pa.string(), as_text
        if self._nested:
            return self._nested.column(unknown)
        if scalars:
            (scalar,) = scalars
            return _SCALARS[scalar], scalar
        return self._struct(unknown) if len(self.fields) <= _MOST_FIELDS else self._map()

    def _struct(self, unknown: pa.DataType) -> tuple[pa.DataType, Convert]:
        columns = {name: shape.column(unknown) for name, shape in self.fields.items()}
        return pa.struct({name: kind for name, (kind, _) in columns.items()}), lambda value: {
            name: columns[name][1](each) for name, each in value.items() if each is not None
        }

    def _map(self) -> tuple[pa.DataType, Convert]:
        values = Shape()
        for shape in self.fields.values():
            values._merge(shape)
        kind, convert = values.column()
        return pa.map_(pa.string(), kind), lambda value: [
            (name, convert(each)) for name, each in value.items() if each is not None
        ]

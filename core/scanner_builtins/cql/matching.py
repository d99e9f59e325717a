"""Tests facets against a CQL2 tree."""

import fnmatch
import math
import operator
import re
from collections.abc import Callable, Mapping, Sequence
from functools import lru_cache, partial
from typing import Any

from scanner_builtins.cql import tree
from scanner_builtins.cql.names import value_of
from scanner_builtins.cql.tree import Condition, Expression, Op, Property, QueryError, Shape, Time
from scanner_core import as_text, split_box, time_range, to_time

FORMATTED_NUMBER = (
    r"[-+]?(?:[0-9]+(?:[., '\xa0][0-9]{3})*,[0-9]+(?:\.[0-9]+)?"
    r"|[0-9]{1,3}(?:[ '\xa0][0-9]{3})+(?:\.[0-9]+)?|[$€£] ?[0-9][0-9.,]*|[0-9][0-9.,]* ?[%$€£]"
    "|\N{MINUS SIGN}[0-9][0-9.,]*|[\uff10-\uff19][\uff10-\uff19.\uff0e]*)"
)
"""A number as a spreadsheet shows it, such as 1,234: taking it for text would hide a mistake."""
FORMATTED_ADVICE = (
    "is not a plain number. Save numbers without separators or units, or say how the file writes "
    "them with the reader's `decimal` option"
)
"""What to say after the value, when refusing a `FORMATTED_NUMBER`."""

_Evaluator = Callable[[Mapping[str, Any]], Any]

_NUMBER = re.compile(tree.NUMBER).fullmatch
_ORDER = {
    "=": operator.eq,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    # These two go towards zero, as in SQL.
    "%": lambda a, b: abs(a) % abs(b) * (-1 if a < 0 else 1),
    "div": lambda a, b: abs(a) // abs(b) * (-1 if (a < 0) != (b < 0) else 1),
    "^": math.pow,
}
_TEMPORAL: dict[str, Callable[[Time, Time], bool]] = {
    "t_intersects": lambda a, b: a.start <= b.end and b.start <= a.end,
    "t_disjoint": lambda a, b: a.start > b.end or b.start > a.end,
    "t_before": lambda a, b: a.end < b.start,
    "t_after": lambda a, b: a.start > b.end,
    "t_during": lambda a, b: a.start > b.start and a.end < b.end,
    "t_contains": lambda a, b: a.start < b.start and a.end > b.end,
}


class Predicate:
    """A function of a record's facets that is True, False, or None for unknown.

    If `strict`, it raises ValueError where a `FORMATTED_NUMBER` meets a number, or text that is
    no time meets a time.
    """

    def __init__(self, condition: Condition, strict: bool = False) -> None:
        self.condition, self._strict = condition, strict
        self._test: Callable[[Mapping[str, Any]], bool | None]
        self._test = _Compiler(strict).compile(condition)

    def __call__(self, facets: Mapping[str, Any]) -> bool | None:
        return self._test(facets)

    def __reduce__(self) -> tuple[type, tuple[Condition, bool]]:
        return Predicate, (self.condition, self._strict)


def evaluator(expression: Expression, strict: bool = False) -> Callable[[Mapping[str, Any]], Any]:
    """Return a function from facets to the expression's value. `strict` is as in `Predicate`."""
    return _Compiler(strict).compile(expression)


@lru_cache(maxsize=256)
def _like(pattern: str) -> Callable[[str], object]:
    # fnmatch writes expressions that do not backtrack, however many wildcards there are.
    wild = {"%": "*", "_": "?"}
    parts = re.findall(r"\\?.", pattern, re.DOTALL)
    glob = "".join(wild.get(p) or (f"[{p[-1]}]" if p[-1] in "*?[" else p[-1]) for p in parts)
    return re.compile(fnmatch.translate(glob)).match


def _members(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else (value,)


def _folded(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_folded, value))
    return value.casefold() if isinstance(value, str) else value


def _end(facets: Mapping[str, Any]) -> Any:
    if facets.get("ongoing") is True and (times := time_range(facets)):
        return times[1]
    return facets.get("end_datetime")


def _boxes_meet(first: Any, second: Any) -> bool:
    return any(
        a[0] <= b[2] and b[0] <= a[2] and a[1] <= b[3] and b[1] <= a[3]
        for a in split_box(first)
        for b in split_box(second)
    )


class _Compiler:
    def __init__(self, strict: bool) -> None:
        self._strict = strict

    def compile(self, node: Expression) -> _Evaluator:
        if isinstance(node, Property):
            if node.name == "end_datetime":
                return _end
            if "." in node.name:
                return partial(value_of, name=node.name)
            return operator.methodcaller("get", node.name)
        if isinstance(node, tuple):
            members = [self.compile(each)({}) for each in node]
            return lambda facets: members
        if not isinstance(node, Op):
            return lambda facets: node
        operand = self.compile
        if node.op in tree.TEMPORAL:
            operand = self._span
        elif node.op in tree.SPATIAL:
            operand = self._box
        args = [operand(each) for each in node.args]
        if node.op == "isnull":
            return lambda facets: args[0](facets) is None
        if node.op in ("and", "or"):
            return partial(self._logic, args, node.op == "or")
        function = self._function(node.op)

        def apply(facets: Mapping[str, Any]) -> Any:
            values = [each(facets) for each in args]
            return None if None in values else function(*values)

        return apply

    def _logic(self, args: list[_Evaluator], settles: bool, facets: Mapping[str, Any]) -> Any:
        result: bool | None = not settles
        for each in args:
            if (value := each(facets)) is settles:
                return settles
            if value is None:
                result = None
        return result

    def _function(self, op: str) -> Callable[..., Any]:
        compare = self._compare

        def within(some: Any, others: Any) -> bool:
            return all(compare("=", each, others) for each in _members(some))

        if op in _ORDER:
            return partial(compare, op)
        if op in _ARITHMETIC:
            return partial(self._calculate, _ARITHMETIC[op])
        functions: dict[str, Callable[..., Any]] = {
            **_TEMPORAL,
            "not": operator.not_,
            "casei": _folded,
            "in": partial(compare, "="),
            "between": lambda value, low, high: any(
                compare(">=", each, low) and compare("<=", each, high) for each in _members(value)
            ),
            "like": lambda value, text: any(_like(text)(as_text(e)) for e in _members(value)),
            "interval": self._interval,
            "s_intersects": _boxes_meet,
            "s_disjoint": lambda a, b: not _boxes_meet(a, b),
            "a_overlaps": partial(compare, "="),
            "a_containedby": within,
            "a_contains": lambda a, b: within(b, a),
            "a_equals": lambda a, b: within(a, b) and within(b, a),
        }
        return functions[op]

    def _compare(self, op: str, left: Any, right: Any) -> bool:
        if type(left) is str and type(right) is str:
            return bool(_ORDER[op](left, right))
        if isinstance(left, list | tuple) or isinstance(right, list | tuple):
            return any(self._compare(op, a, b) for a in _members(left) for b in _members(right))
        if isinstance(left, Time) or isinstance(right, Time):
            if not ((a := self._time(left)) and (b := self._time(right))):
                return False
            before, after = a.end < b.start, a.start > b.end
            return bool(_ORDER[op](after - before, 0))
        if isinstance(left, bool) or isinstance(right, bool):
            words = as_text(left).lower(), as_text(right).lower()
            return {*words} <= {"false", "true"} and bool(_ORDER[op](*words))
        left, right = self._number(left), self._number(right)
        return left is not None and right is not None and _ORDER[op](left, right)

    def _calculate(self, function: Callable[[Any, Any], Any], left: Any, right: Any) -> Any:
        left, right = self._number(left), self._number(right)
        try:
            return None if left is None or right is None else function(left, right)
        except (ArithmeticError, ValueError):  # Such as a division by zero: unknown, as in SQL.
            return None

    def _number(self, value: Any) -> int | float | None:
        if not isinstance(value, str):
            return value if type(value) in (int, float) else None
        if _NUMBER(value):
            return int(value) if len(value) < 40 and value.lstrip("+-").isdigit() else float(value)
        if self._strict and re.fullmatch(FORMATTED_NUMBER, value):
            raise ValueError(f"'{value}' {FORMATTED_ADVICE}")
        return None

    def _time(self, value: Any) -> Time | None:
        if value is None or isinstance(value, Time):
            return value
        try:
            first = to_time(value)
        except ValueError:
            if self._strict and value != "":
                raise
            return None
        return Time(first, first)

    def _interval(self, first: Any, last: Any) -> Time | None:
        start, end = self._time(first), self._time(last)
        return start and end and Time(start.start, end.end)

    def _span(self, node: Expression) -> _Evaluator:
        if node != Property("datetime"):
            value = self.compile(node)
            return lambda facets: self._time(value(facets))

        def whole_range(facets: Mapping[str, Any]) -> Time | None:
            if not (ends := time_range(facets)) or not (span := self._interval(*ends)):
                return None
            return Time(span.start, to_time(ends[1], end=True))

        return whole_range

    def _box(self, node: Expression) -> _Evaluator:
        if isinstance(node, Shape) and (node.geometry or {"type": "Point"})["type"] == "Point":
            return lambda facets: node.box
        if node in (Property("geometry"), Property("bbox")):
            return operator.methodcaller("get", "bbox")
        raise QueryError("a spatial test here compares `geometry` with a BBOX or a POINT")

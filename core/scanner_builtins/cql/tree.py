"""CQL2, as text or JSON, made into a checked tree."""

import re
from collections.abc import Iterator, Mapping
from typing import Any, TypeAlias

import attrs
import msgspec

from scanner_core import ConfigError, nearest, to_time

MAX_LENGTH = 10_000
"""Characters of CQL2 text."""
MAX_VALUES = 10_000
MAX_DEPTH = 30
MAX_BRACKETS = 10
"""Brackets inside each other, in text. Each one doubles the parser's worst time."""
MAX_SIGNS = 500
"""NOTs and operators, in text. The parser's stack overflows on a long enough chain."""

NUMBER = r"[-+]?(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
"""The regular expression of text that counts as a number."""
FIRST_TIME, LAST_TIME = "0000-01-01T00:00:00Z", "9999-12-31T23:59:59Z"
"""The start and the end that an open interval has."""

COMPARISONS = ("=", "<", "<=", ">", ">=")
"""The names of the comparison operators."""
ARITHMETIC = ("+", "-", "*", "/", "%", "div", "^")
"""The names of the arithmetic operators."""
TEMPORAL = ("t_intersects", "t_disjoint", "t_before", "t_after", "t_during", "t_contains")
"""The names of the operators on times."""
SPATIAL = ("s_intersects", "s_disjoint")
"""The names of the operators on boxes."""
ARRAY = ("a_contains", "a_containedby", "a_overlaps", "a_equals")
"""The names of the operators on lists."""


class QueryError(ConfigError):
    """A condition that is not valid CQL2, is not supported, or is past a limit."""


@attrs.frozen
class Property:
    """The name of a facet or column."""

    name: str


@attrs.frozen
class Time:
    """A TIMESTAMP, DATE or INTERVAL, by its first and last second, in the format of records."""

    start: str
    end: str


@attrs.frozen
class Shape:
    """A geometry or BBOX."""

    box: tuple[float, float, float, float]
    """West, south, east and north. Only in a BBOX may west be past east."""
    geometry: dict[str, Any] | None = None
    """GeoJSON, unless it is a BBOX."""

    @classmethod
    def of(cls, geometry: Mapping[str, Any]) -> "Shape":
        xs, ys = zip(*_points(geometry), strict=True)
        return cls((min(xs), min(ys), max(xs), max(ys)), dict(geometry))


@attrs.frozen
class Op:
    """An operator in lower case. `a <> b` is stored as NOT `a = b`.

    The list of `in` and of the array operators is a tuple of literals. `interval` is an INTERVAL
    with a facet at one end or both.
    """

    op: str
    args: tuple["Expression", ...]


Expression: TypeAlias = "Op | Property | Time | Shape | str | int | float | bool | tuple[Any, ...]"
"""Any node of a tree."""
Condition: TypeAlias = Op | bool
"""An expression that is true, false or unknown."""

_VALUE = "facet, text, number, truth value or time"
_TEXT, _NUMERIC = "facet or text", "facet or number"
# Each operator's result type, then its argument types.
_SIGNATURES: dict[str, tuple[str, ...]] = {
    **dict.fromkeys((*COMPARISONS, "<>"), ("condition", _VALUE, _VALUE)),
    **dict.fromkeys(ARITHMETIC, ("number", _NUMERIC, _NUMERIC)),
    **dict.fromkeys(TEMPORAL, ("condition", *["facet, time or interval"] * 2)),
    **dict.fromkeys(SPATIAL, ("condition", *["facet or geometry"] * 2)),
    **dict.fromkeys(ARRAY, ("condition", *["facet or list"] * 2)),
    **dict.fromkeys(("and", "or", "not"), ("condition", "condition or truth value")),
    "between": ("condition", _VALUE, _VALUE, _VALUE),
    "in": ("condition", _VALUE, "list"),
    "like": ("condition", _TEXT, "text"),
    "isnull": ("condition", _VALUE),
    "casei": ("text", _TEXT),
}
_KINDS = {Property: "facet", Time: "time", Shape: "geometry", str: "text", bool: "truth value"}
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"")
_SIGNS = re.compile(r"(?i)\bnot\b|\bdiv\b|[+*/%^<>=]|(?<![\s(,])-|-(?![0-9])")


def parse(condition: str | Mapping[str, Any] | bool) -> Condition:
    """Return the tree of CQL2 text, or of decoded CQL2 JSON. Raises QueryError."""
    tree = _from_text(condition) if isinstance(condition, str) else condition
    _check_size(tree)
    found = _expression(tree)
    if isinstance(found, bool) or (isinstance(found, Op) and _kind(found) == "condition"):
        return found
    raise QueryError(f"expected a condition such as year >= 2005, not a {_kind(found)}")


def parse_expression(text: str) -> Expression:
    """Return the tree of CQL2 text that stands for a value or a condition. Raises QueryError."""
    _check_size(tree := _from_text(text))
    if (kind := _kind(found := _expression(tree))) in ("time", "interval", "geometry", "list"):
        raise QueryError(f"expected a number, text or condition, not a {kind}")
    return found


def parse_json(text: str | bytes) -> Condition:
    """Return the tree of encoded CQL2 JSON. Raises QueryError."""
    try:
        return parse(msgspec.json.decode(text, type=dict[str, Any] | bool))
    except (msgspec.DecodeError, UnicodeError, RecursionError) as error:
        raise QueryError(f"the condition is not CQL2 JSON: {error}") from error


def walk(expression: Expression) -> Iterator[Expression]:
    """Yield an expression and all its subexpressions."""
    yield expression
    for each in expression.args if isinstance(expression, Op) else ():
        yield from walk(each)


def properties(expression: Expression) -> list[str]:
    """Return the names of the facets that an expression reads."""
    return list(dict.fromkeys(e.name for e in walk(expression) if isinstance(e, Property)))


def required_properties(expression: Expression) -> list[str]:
    """Return `properties` without those that may well be absent: in a null, time or box test."""
    parts = [each for each in walk(expression) if isinstance(each, Op)]
    spared = [part for part in parts if part.op in ("isnull", *TEMPORAL, *SPATIAL)]
    optional = {name for part in spared for name in properties(part)}
    return [name for name in properties(expression) if name not in optional]


def _from_text(text: str) -> Any:
    import cql2

    if len(text) > MAX_LENGTH:
        raise QueryError(f"the condition is longer than the limit of {MAX_LENGTH:,} characters")
    bare, depth = _QUOTED.sub("''", text), 0
    for bracket in re.findall("[()]", bare):
        if (depth := depth + (1 if bracket == "(" else -1)) > MAX_BRACKETS:
            raise QueryError(f"the condition is past the limit of {MAX_BRACKETS} nested brackets")
    if len(_SIGNS.findall(bare)) > MAX_SIGNS:
        raise QueryError(f"the condition has more than the limit of {MAX_SIGNS} operators")
    # These two would parse, and quietly mean something else.
    if date := re.search(r"\b[0-9]{4}-[0-9]{2}-[0-9]{2}", bare):
        raise QueryError(f"{date[0]} would be a subtraction; write DATE('{date[0]}')")
    for digits in re.findall(r"(?<![\w.:])[0-9]{16,400}(?![\w.])", bare):
        if float(digits) != int(digits):
            raise QueryError(f"{digits} has too many digits for a number; put it in single quotes")
    try:
        return cql2.parse_text(text).to_json()
    except (cql2.ParseError, UnicodeError) as error:
        raise QueryError(f"the condition is not valid CQL2: {_fault(text, str(error))}") from error


def _fault(text: str, message: str) -> str:
    if not (at := re.search(r"--> (\d+):(\d+)", message)):
        return message
    rest = "\n".join(text.split("\n")[int(at[1]) - 1 :])[int(at[2]) - 1 :].strip()
    if not rest:
        return "it ends too soon" if text.strip() else "it is empty"
    advice = ". Equality is one =" if rest[0] == "=" else ""
    return f"cannot read «{rest[:40]}» at column {at[2]}{advice}"


def _check_size(tree: Any) -> None:
    waiting, count = [(tree, 0)], 0
    while waiting:
        value, depth = waiting.pop()
        if (count := count + 1) > MAX_VALUES:
            raise QueryError(f"the condition has more than the limit of {MAX_VALUES:,} values")
        if depth > MAX_DEPTH:
            raise QueryError(f"the condition is nested past the limit of {MAX_DEPTH} levels")
        if isinstance(value, Mapping):  # With its `args`, an operator is one level.
            waiting += ((each, depth + (key != "args")) for key, each in value.items())
        elif isinstance(value, list):
            waiting += ((each, depth + 1) for each in value)


def _expression(value: Any) -> Expression:
    match value:
        case bool():
            return value
        case str():
            if re.search("[\0\ud800-\udfff]", value):
                raise QueryError("text in a condition must be Unicode without NUL")
            return value
        case int() | float():
            if not abs(value) < 1e308:
                raise QueryError("a number in the condition is too large")
            return int(value) if value == int(value) and abs(value) < 2**63 else float(value)
        case None:
            raise QueryError("nothing compares with NULL; write IS NULL or IS NOT NULL")
        case list():
            return tuple(map(_member, value))
        case {"op": str(op), "args": list(args)}:
            return _operation(op.lower(), args)
        case {"property": str(name)} if name:
            return Property(str(_expression(name)))
        case {"timestamp": str(text)} | {"date": str(text)}:
            return Time(_time(text), _time(text, end=True))
        case {"interval": [start, end]}:
            return _interval(start, end)
        case {"bbox": list(edges)} if "type" not in value:
            return Shape(_box(edges))
        case {"type": str()}:
            return Shape.of(value)
    raise QueryError(f"{ascii(value)[:80]} is not a CQL2 expression")


def _member(value: Any) -> Expression:
    if isinstance(member := _expression(value), str | int | float | Time):
        return member
    if isinstance(member, Op) and member.op == "casei" and isinstance(member.args[0], str):
        return member
    raise QueryError("a list may hold only numbers, times and text in single quotes")


def _operation(op: str, written: list[Any]) -> Expression:
    if op not in _SIGNATURES:
        raise QueryError(f"the operator '{op[:40]}' is not supported. {nearest(op, _SIGNATURES)}")
    takes = _SIGNATURES[op][1:] * (max(len(written), 1) if op in ("and", "or") else 1)
    if len(written) != len(takes):
        raise QueryError(f"'{op}' takes {len(takes)} arguments, not {len(written)}")
    args = tuple(map(_expression, written))
    if op in ARRAY:  # In text, a list of one looks like a value in brackets.
        args = tuple((each,) if isinstance(each, str | int | float) else each for each in args)
    for each, wanted in zip(args, takes, strict=True):
        if _kind(each) not in re.split(", | or ", wanted):
            raise QueryError(f"'{op}' takes a {wanted}, not a {_kind(each)}")
    if op == "like" and any(properties(args[1])):
        raise QueryError("the pattern of LIKE must be text in single quotes")
    return Op("not", (Op("=", args),)) if op == "<>" else Op(op, args)


def _kind(expression: Expression) -> str:
    if isinstance(expression, Op):
        return _SIGNATURES.get(expression.op, ("interval",))[0]
    return "list" if isinstance(expression, tuple) else _KINDS.get(type(expression), "number")


def _time(text: str, end: bool = False) -> str:
    try:
        return to_time(text, end=end)
    except ValueError as error:
        raise QueryError(str(error)) from error


def _interval(*written: Any) -> Expression:
    ends: list[Time | Property] = []
    for value, open_end in zip(written, (FIRST_TIME, LAST_TIME), strict=True):
        if isinstance(value, str):
            value = {"timestamp": open_end if value == ".." else value}
        if not isinstance(end := _expression(value), Time | Property):
            raise QueryError(f"an interval's end is a time, '..' or a facet, not a {_kind(end)}")
        ends.append(end)
    first, last = ends
    if not (isinstance(first, Time) and isinstance(last, Time)):
        return Op("interval", (first, last))
    if first.start > last.end:
        raise QueryError(f"the interval runs backwards, from {first.start} to {last.end}")
    return Time(first.start, last.end)


def _box(edges: list[Any]) -> tuple[float, float, float, float]:
    if len(edges) not in (4, 6):
        raise QueryError("a BBOX is west, south, east and north")
    half = len(edges) // 2
    (west, south), (east, north) = _point(edges[:half]), _point(edges[half:])
    if south > north:
        raise QueryError(f"the BBOX has its south, {south}, above its north, {north}")
    return west, south, east, north


def _points(part: Any) -> Iterator[tuple[float, float]]:
    if isinstance(part, Mapping):
        yield from _points(part.get("coordinates") or part.get("geometries"))
    elif isinstance(part, list) and part and isinstance(part[0], list | Mapping):
        for each in part:
            yield from _points(each)
    else:
        yield _point(part)


def _point(numbers: Any) -> tuple[float, float]:
    match numbers:
        case [int() | float() as x, int() | float() as y, *_] if abs(x) <= 180 and abs(y) <= 90:
            return float(x), float(y)
    raise QueryError(f"{ascii(numbers)[:80]} is not a longitude and latitude in degrees")

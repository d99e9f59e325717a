"""A step for each shape of file name."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Mapping

import attrs

from scanner_builtins.drafting.facets import Column, DraftStep, Namer, literal
from scanner_builtins.drafting.stamps import Form, dated

_EXTENSION = r"(?:\.\d?[A-Za-z]{1,10}\d?[a-z]?(?:\.(?:gz|bz2|xz|zst|Z|md5|sha256))?)?"
_NAME = re.compile(rf"(.+?)({_EXTENSION})", re.DOTALL)
# Hyphens and spaces are more often inside a value than between two.
_MARKS = {"_": 1.0, ".": 0.9, "-": 0.5, " ": 0.4}
_MOST_SHAPES = 5
_MOST_STEPS = 12
_MOST_EXTENSIONS = 5


@attrs.frozen
class Family:
    """The names that have one form of date, or none."""

    form: Form | None
    pieces: dict[int, tuple[str, ...]]
    """Each stem's text before and after its date, or all of it."""


def families(names: Mapping[int, str]) -> list[Family]:
    stems = {number: _split(name)[0] for number, name in names.items()}
    found = [
        Family(form, {n: (stems[n][: m.start()], stems.pop(n)[m.end() :]) for n, m in at.items()})
        for form, at in dated(stems)
    ]
    return [*found, Family(None, {n: (stem,) for n, stem in stems.items()})] if stems else found


def name_steps(names: Mapping[int, str], found: list[Family], namer: Namer) -> list[DraftStep]:
    """Return the steps, the commonest shape first."""
    shapes = []
    for family in found:
        mark = _mark(family)
        by_shape: dict[tuple[int, ...], list[int]] = defaultdict(list)
        for number, pieces in family.pieces.items():
            by_shape[_shape(pieces, mark)].append(number)
        shapes += [(family, mark, numbers) for numbers in by_shape.values()]
    steps, signs = [], []
    for family, mark, numbers in sorted(shapes, key=lambda each: -len(each[2]))[:_MOST_STEPS]:
        step = DraftStep(numbers, on_name=True)
        body = _pattern(step, family, mark, {_split(names[n])[1] for n in numbers}, namer)
        step.pattern = f"{body}$"
        if family.form:
            step.read_dates(family.form.keys, family.form.format)
        if step.facets or step.gives_time:
            steps.append(step)
            unnamed = re.sub(r"\(\?P<\w+>", "(?:", step.pattern)
            signs.append([f".*{family.form.bare}", unnamed] if family.form else [unnamed])
    for step in steps:
        # A plain field would also take another shape's date, so that shape is ruled out.
        guards = [
            next((f"(?!{sign})" for sign in its if not _takes(sign, step, names)), "")
            for other, its in zip(steps, signs, strict=True)
            if other is not step and _takes(step.pattern, other, names)
        ]
        step.pattern = f"^{''.join(dict.fromkeys(guards))}{step.pattern}"
    return steps


def _takes(pattern: str, step: DraftStep, names: Mapping[int, str]) -> bool:
    return any(map(re.compile(pattern).match, (names[number] for number in step.assets)))


def _split(name: str) -> tuple[str, str]:
    found = _NAME.fullmatch(name)
    return (found[1], found[2]) if found else ("", "")


def _shape(pieces: tuple[str, ...], mark: str) -> tuple[int, ...]:
    return tuple(each.count(mark) if mark else 0 for each in pieces)


def _mark(family: Family) -> str:
    """Choose the fields' delimiter: a mark that most names have as often, and many times."""
    scores = {"": 0.45}
    for mark, weight in _MARKS.items():
        shapes = Counter(_shape(pieces, mark) for pieces in family.pieces.values())
        commonest = shapes.most_common(_MOST_SHAPES)
        if len(shapes) <= _MOST_SHAPES or sum(n for _, n in commonest) > 0.997 * shapes.total():
            shape, count = commonest[0]
            scores[mark] = weight * count / shapes.total() * sum(shape) ** 0.5
    return max(scores, key=scores.__getitem__)


def _pattern(step: DraftStep, family: Family, mark: str, extensions: set[str], namer: Namer) -> str:
    sides, count = [], 0
    for side in range(2 if family.form else 1):
        texts = [family.pieces[number][side] for number in step.assets]
        fields, ends_unsurely = [], len(extensions) > 1 or bool(family.form and side == 0)
        columns = list(zip(*(text.split(mark) if mark else [text] for text in texts), strict=True))
        for at, values in enumerate(columns, 1):
            count += any(values)
            column = dict(zip(step.assets, values, strict=True))
            lazy = "?" if at == len(columns) and ends_unsurely else ""
            fields.append(_field(step, column, mark, lazy, f"field{count}", namer))
        # A field that touches the date must leave it all of its digits.
        if family.form and side == 0 and fields[-1].endswith(("?", "?)")):
            fields[-1] += r"(?<!\d)"
        if side == 1 and fields[0].startswith(("(", "[")):
            fields[0] = rf"(?!\d){fields[0]}"
        sides.append(literal(mark).join(fields))
        count += 1
    if len(extensions) > _MOST_EXTENSIONS:
        ending = _EXTENSION
    else:
        ending = "|".join(map(literal, sorted(extensions)))
        ending = f"(?:{ending})" if len(extensions) > 1 else ending
    return (family.form.pattern if family.form else "").join(sides) + ending


def _field(step: DraftStep, column: Column, mark: str, lazy: str, name: str, namer: Namer) -> str:
    values = list(column.values())
    start = end = ""
    if len(set(values)) > 1:  # Punctuation that they all have is no part of the value.
        start = _punctuation(values)
        end = _punctuation([each[len(start) :][::-1] for each in values])[::-1]
        column = {n: each[len(start) : len(each) - len(end)] for n, each in column.items()}
    empty = sum(not each for each in column.values())
    anything = f"[^{mark or '/'}]{'*' if empty else '+'}{lazy}"
    if 0.9 * len(column) < empty < len(column):
        return literal(start) + anything + literal(end)
    return literal(start) + namer.group(step, column, anything, name) + literal(end)


def _punctuation(values: list[str]) -> str:
    shared = os.path.commonprefix(values)  # noqa: RUF071 - these are not paths
    return shared[: len(shared) - len(shared.lstrip("".join(_MARKS)))]

"""The `derive` step."""

import re
from collections.abc import Callable
from functools import partial
from typing import Any

import attrs

from scanner_builtins import cql
from scanner_core import FacetTemplate, ScannerError, as_text, hookimpl, option
from scanner_core.pipelines import Context, Row, Rows, RowStep, Stream

_ADVICE = "Text goes in single quotes, and a name with spaces in double quotes."


@attrs.define(slots=False)
class Derive(RowStep):
    """Adds or replaces computed columns, in order. Each can use those before it."""

    columns: dict[str, str] = option(
        "For each name, a CQL2 expression, such as `size / 1000000` or `year >= 2005`.", {}
    )
    templates: dict[str, FacetTemplate] = option(
        "For each name, text with `$column` in it. These are filled after `columns`.", {}
    )

    hooks_version = 1
    result_version = 1
    keeps_records = True

    def __attrs_post_init__(self) -> None:
        if not (self.columns or self.templates):
            raise ValueError("set `columns` or `templates`")
        self._functions: list[tuple[str, Callable[[Row], Any]]] = []
        self._needed: list[str] = []
        for name, text in self.columns.items():
            try:
                expression = cql.parse_expression(text)
            except cql.QueryError as error:
                raise ValueError(f"in the column '{name}', {error}") from error
            self._add(name, _Formula(name, expression), cql.required_properties(expression))
        for name, template in self.templates.items():
            names = template.get_identifiers()
            self._add(name, partial(_fill, template, names), names)

    @hookimpl
    def stream(self, rows: Rows, context: Context) -> Rows:
        checked = cql.requiring(self._needed, rows, _ADVICE)
        derived = Stream(lambda: map(self._derived, checked.batches()))
        if rows.columns is not None:
            derived.columns = list(dict.fromkeys([*rows.columns, *self.columns, *self.templates]))
        return derived

    def _add(self, name: str, function: Callable[[Row], Any], uses: list[str]) -> None:
        made = dict(self._functions)
        self._needed += [each for each in uses if each not in made]
        self._functions.append((name, function))

    def _derived(self, batch: list[Row]) -> list[Row]:
        for name, function in self._functions:
            for row in batch:
                row[name] = function(row)
        return batch


class _Formula:
    def __init__(self, column: str, expression: cql.Expression) -> None:
        self._column, self._evaluate = column, cql.evaluator(expression, strict=True)
        self._operands = [
            each.name
            for part in cql.walk(expression)
            if isinstance(part, cql.Op) and part.op in cql.ARITHMETIC
            for each in part.args
            if isinstance(each, cql.Property)
        ]

    def __call__(self, row: Row) -> Any:
        value = self._evaluate(row)
        if type(value) is float:
            return float(f"{value:.15g}")  # 0.1 + 0.2 is 0.3, as in `group`.
        for name in self._operands if value is None else ():
            # In a condition a word is merely unknown. Here its null would hide a mistake.
            if not _is_number_or_empty(operand := cql.value_of(row, name)):
                raise ScannerError(
                    f"'{self._column}' needs a number in '{name}', not '{as_text(operand)[:80]}'"
                )
        return value


def _is_number_or_empty(value: Any) -> bool:
    if isinstance(value, str):
        return not value or bool(re.fullmatch(cql.NUMBER, value))
    return value is None or type(value) in (int, float)


def _fill(template: FacetTemplate, names: list[str], row: Row) -> str | None:
    return template.fill({name: cql.value_of(row, name) for name in names})

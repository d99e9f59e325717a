"""A column as SQL: its text, its number and its place in an order."""

import attrs

from scanner_builtins import cql
from scanner_builtins.cql import FORMATTED_ADVICE, FORMATTED_NUMBER
from scanner_tables.engine import quoted

_WHOLE = quoted("[-+]?[0-9]{1,30}")


@attrs.frozen
class Column:
    """Holds text, as a CSV file does, or JSON. Neither is ever converted to a guessed type."""

    name: str
    sql: str
    is_json: bool

    @property
    def text(self) -> str:
        return f"({self.sql} ->> '$')" if self.is_json else self.sql

    @property
    def json(self) -> str:
        return self.sql if self.is_json else f"to_json({self.sql})"

    @property
    def filled(self) -> str:
        """Its text, or NULL if that is empty, which a CSV cell is already."""
        return f"nullif({self.text}, '')" if self.is_json else self.sql

    @property
    def plain(self) -> "Column":
        """The column with the JSON number 1.0 as 1."""
        whole = f"left({self.sql}, -2)::JSON"
        sql = f"(CASE WHEN ends_with({self.sql}, '.0') THEN {whole} ELSE {self.sql} END)"
        return attrs.evolve(self, sql=sql) if self.is_json else self

    @property
    def is_whole(self) -> str:
        return f"regexp_full_match({self.text}, {_WHOLE})"

    def number(self, otherwise: str = "NULL") -> str:
        fits = f"regexp_full_match({self.text}, {quoted(cql.NUMBER)})"
        return f"(CASE WHEN {fits} THEN {self.text}::DOUBLE ELSE {otherwise} END)"

    def strict_number(self, otherwise: str = "NULL") -> str:
        """Fail on a number with separators or a unit. For a word, return `otherwise`."""
        formatted = f"regexp_full_match({self.text}, {quoted(FORMATTED_NUMBER)})"
        refusal = self.refusal(FORMATTED_ADVICE)
        return self.number(f"CASE WHEN {formatted} THEN {refusal} ELSE {otherwise} END")

    def refusal(self, why: str) -> str:
        where = quoted(f"' in the column '{self.name}' {why}")
        return f"error('''' || left({self.text}, 80) || {where})"

    def order(self, strict: bool = True) -> list[str]:
        """Return keys that put numbers first, by value, and then text."""
        number = self.strict_number() if strict else self.number()
        # Past 15 digits, whole numbers that differ can be one and the same double.
        long = f"length({self.text}) > 15 AND {self.is_whole}"
        return [number, f"(CASE WHEN {long} THEN {self.text}::HUGEINT END)", self.filled]

    @property
    def key(self) -> str:
        """Text that is the same for equal numbers or truth values, however they are spelt."""
        number = self.number()
        return (
            f"(CASE WHEN {self.is_whole} THEN {self.text}::HUGEINT::VARCHAR "
            f"WHEN {number} % 1 = 0 AND abs({number}) < 1e30 THEN {number}::HUGEINT::VARCHAR "
            f"ELSE coalesce({number}::VARCHAR, lower({self.text})) END)"
        )

    @property
    def is_typed(self) -> str:
        """It is a JSON number or truth value."""
        return f"regexp_matches({self.sql}, '^[-0-9tf]')" if self.is_json else "false"

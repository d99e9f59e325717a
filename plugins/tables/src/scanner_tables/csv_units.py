"""Recognises a row of units below a CSV file's header."""

import re
from collections.abc import Sequence

from scanner_builtins.cql import FORMATTED_NUMBER, NUMBER

is_number = re.compile(f"{NUMBER}|{FORMATTED_NUMBER}").fullmatch

_SYMBOL = (
    r"[kMGhdcmuµn]?(?:m|g|s|l|L|Pa|W|J|K|N|V|A|Hz|mol|bar|B|S)|mb|[CF%‰]|°.*|[Dd]eg.*|pp[mbt]v?"
    r"|(?i:psu|ntu|dbz?|kt|kts|knots?|mph|ft|ha|min|h|hr|sec|kelvin|celsius|percent"
    r"|(?:byte|second|minute|hour|day|year|metre|meter)s?)"
)
_UNIT = re.compile(rf"[\[(].*[\])]|(?:{_SYMBOL})(?:[ /.*^²³0-9-].*)?")
_NO_VALUE = re.compile(r"(?i)|[-.?]+|#?n/?a|nan|null|none|missing|unknown|n\.?d\.?|bdl|[<>].*")
_CONVINCING = 8
"""A word that is no known unit is taken for one only above this many numbers."""


def unit_in(row: Sequence[str], below: Sequence[Sequence[str]]) -> str | None:
    """Return a unit from a row that has words, and no numbers, above the columns of numbers."""
    if set(row) == {"", "-"} or (len(row) > 1 and set(row) == {"-"}):
        return "-"  # It stands for no unit, and such a row holds no data.
    words: dict[int, int] = {}
    for at, cell in enumerate(row):
        column = [r[at] for r in below if at < len(r) and not _NO_VALUE.fullmatch(r[at])]
        numbers = sum(1 for each in column if is_number(each))
        # One more word may be a second row of headings. 1 is the unit of a plain ratio.
        if numbers > len(column) / 2 and numbers >= len(column) - 1 and cell != "1":
            if is_number(cell):
                return None
            if not _NO_VALUE.fullmatch(cell):
                words[at] = numbers
    known = next((row[at] for at in words if _UNIT.fullmatch(row[at])), None)
    if known or not (len(words) > 1 or sum(words.values()) >= _CONVINCING):
        return known
    return row[min(words)]

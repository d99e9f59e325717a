"""BADC-CSV: lines of `label,column,values`, a line `data`, a table, and a line `end data`."""

import csv
import math
from collections.abc import Iterator

from scanner_core import Facets, ScannerError, to_box, to_time
from scanner_core.coordinates import points_box
from scanner_nasa_ames import MOST_HEADER_LINES
from scanner_nasa_ames.columns import (
    counted_span,
    place_role,
    place_sign,
    stated_origin,
    unit_seconds,
)

_WHOLE_FILE = "G"
_Labels = dict[str, list[list[str]]]
"""For each label, the values of each line that has it."""


def describe(lines: Iterator[str], delimiter: str, is_small: bool) -> Facets:
    rows = _rows(lines, delimiter)
    columns = _header(rows)
    whole = columns.pop(_WHOLE_FILE, {})
    facets: Facets = {}
    for name in ("title", "creator", "source"):
        if texts := [values[0] for values in whole.get(name, ())]:
            facets[name] = texts[0] if len(texts) == 1 else texts
    variables = {name: _variable(name, labels) for name, labels in columns.items()}
    facets["variables"] = sorted(variables.values(), key=lambda each: each["name"])
    if dates := [each for values in whole.get("date_valid", ()) for each in values if each]:
        facets["start_datetime"] = min(map(to_time, dates))
        facets["end_datetime"] = max(to_time(each, end=True) for each in dates)
    if box := _location(whole.get("location", [])):
        facets["bbox"] = box

    roles = {_role(each): name for name, each in reversed(variables.items())}
    names = [roles["time"]] if "time" in roles else []
    if has_places := "latitude" in roles and "longitude" in roles:
        names += roles["latitude"], roles["longitude"]
    if not (names and is_small):
        return facets
    table = _table(rows, {name: whole | columns[name] for name in names})
    if "time" in roles and (times := list(filter(math.isfinite, table[roles["time"]]))):
        units = variables[roles["time"]]["units"]
        if (origin := stated_origin(units)) and (seconds := unit_seconds(units)):
            facets |= counted_span(origin, seconds, times)
    if has_places:
        degrees = (
            [place_sign(variables[name].get("units", "")) * each for each in table[name]]
            for name in names[-2:]
        )
        facets |= {"bbox": box} if (box := points_box(*degrees)) else {}
    return facets


def _rows(lines: Iterator[str], delimiter: str) -> Iterator[list[str]]:
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    try:
        for row in reader:
            # Spreadsheets fill each row out with empty cells.
            while row and not row[-1].strip():
                row.pop()
            if row:
                yield [cell.strip() for cell in row]
    except csv.Error as error:
        raise ScannerError(f"line {reader.line_num:,} is not CSV: {error}") from error


def _header(rows: Iterator[list[str]]) -> dict[str, _Labels]:
    columns: dict[str, _Labels] = {}
    for count, (label, *rest) in enumerate(rows):
        if label.lower() == "data" and not rest:
            return columns
        if count > MOST_HEADER_LINES:
            raise ScannerError(f"the header passes the limit of {MOST_HEADER_LINES:,} lines")
        if len(rest) > 1:
            columns.setdefault(rest[0], {}).setdefault(label.lower(), []).append(rest[1:])
    raise ScannerError("the file is truncated: its header is not followed by the line 'data'")


def _variable(column: str, labels: _Labels) -> Facets:
    long_name, units, *_ = *labels.get("long_name", [[]])[0], "", ""
    standard_name, standard_units, *_ = *labels.get("standard_name", [[]])[0], "", ""
    found = {
        "name": long_name if long_name and column.isdigit() else column,
        "standard_name": standard_name,
        "long_name": long_name,
        "units": units or standard_units,
    }
    return {key: text for key, text in found.items() if text}


def _role(variable: Facets) -> str | None:
    name = variable.get("standard_name") or variable["name"]
    if "time" in name.lower() and stated_origin(variable.get("units", "")):
        return "time"
    return place_role(name)


def _location(lines: list[list[str]]) -> list[float] | None:
    """Give the box of a latitude and longitude, or of two corners. A place's name has none."""
    for values in lines:
        numbers = list(map(_number, values))
        if len(numbers) in (2, 4) and all(map(math.isfinite, numbers)):
            latitudes, longitudes = numbers[::2], numbers[1::2]
            return to_box([longitudes[0], min(latitudes), longitudes[-1], max(latitudes)])
    return None


def _table(rows: Iterator[list[str]], wanted: dict[str, _Labels]) -> dict[str, list[float]]:
    """Give some columns, with NaN for what is missing."""
    headings = next(rows, [])
    table: dict[str, list[float]] = {name: [] for name in wanted}
    for row in rows:
        if row[0].lower() == "end data":
            return {name: _unpacked(values, wanted[name]) for name, values in table.items()}
        cells = dict(zip(headings, row, strict=False))
        for name, values in table.items():
            values.append(_number(cells.get(name, "")))
    raise ScannerError("the file is truncated: it lacks the line 'end data'")


def _unpacked(values: list[float], labels: _Labels) -> list[float]:
    def setting(label: str, default: float) -> float:
        return _number(labels[label][0][0]) if label in labels else default

    scale, offset = setting("scale_factor", 1), setting("add_offset", 0)
    # Files use the least valid value as their mark for a gap, too.
    least, most = setting("valid_min", -math.inf), setting("valid_max", math.inf)
    gaps = {setting("missing_value", math.nan), least if least <= -999 else math.nan}
    return [
        math.nan if each in gaps or each < least or each > most else each * scale + offset
        for each in values
    ]


def _number(text: str) -> float:
    try:
        return float(text.replace(",", "."))  # Only a file with semicolons can have a comma here.
    except ValueError:
        return math.nan

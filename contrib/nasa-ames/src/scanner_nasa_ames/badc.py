"""BADC-CSV: lines of `label,column,values`, a line `data`, a table, and a line `end data`."""

import csv
import math
from collections.abc import Iterator
from typing import TextIO

from scanner_core import Asset, Facets, ScannerError, to_box, to_time
from scanner_core.coordinates import points_box
from scanner_nasa_ames.columns import (
    counted_span,
    place_role,
    place_sign,
    stated_origin,
    unit_seconds,
)
from scanner_nasa_ames.lines import MAX_HEADER_LINES, TOO_LARGE, read_lines

_WHOLE_FILE = "G"
_Labels = dict[str, list[list[str]]]
"""For each label, the values of each line that has it."""


def describe(asset: Asset, file: TextIO, delimiter: str, is_small: bool) -> Facets:
    facets = _facets(read_lines(file), delimiter, is_small)
    if "start_datetime" not in facets:
        reason = "no column holds times in units such as 'days since 2007-03-14'"
        asset.report("no_time", f"there is no date_valid, and {reason if is_small else TOO_LARGE}")
    if "bbox" not in facets:
        reason = "no columns hold latitudes and longitudes" if is_small else TOO_LARGE
        asset.report("no_box", f"there is no location in degrees, and {reason}")
    return facets


def _facets(lines: Iterator[str], delimiter: str, is_small: bool) -> Facets:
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
            facets |= counted_span(origin, seconds, min(times), max(times))
    if has_places and all(table[name] for name in names[-2:]):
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
                yield list(map(str.strip, row))
    except csv.Error as error:
        raise ScannerError(f"line {reader.line_num:,} is not CSV: {error}") from error


def _header(rows: Iterator[list[str]]) -> dict[str, _Labels]:
    columns: dict[str, _Labels] = {}
    for count, (label, *rest) in enumerate(rows):
        if label.lower() == "data" and not rest:
            return columns
        if count > MAX_HEADER_LINES:
            raise ScannerError(f"the header exceeds the limit of {MAX_HEADER_LINES:,} lines")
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
    """Return the box of a latitude and longitude, or of two corners. A place's name has none."""
    for values in lines:
        numbers = list(map(_number, values))
        if len(numbers) in (2, 4) and all(map(math.isfinite, numbers)):
            latitudes, longitudes = numbers[::2], numbers[1::2]
            return to_box([longitudes[0], min(latitudes), longitudes[-1], max(latitudes)])
    return None


def _table(rows: Iterator[list[str]], wanted: dict[str, _Labels]) -> dict[str, list[float]]:
    """Return some columns, with NaN for what is missing."""
    headings = next(rows, [])
    table: dict[str, list[float]] = {name: [] for name in wanted}
    places = [(headings.index(name), table[name]) for name in wanted if name in headings]
    for row in rows:
        if row[0].lower() == "end data":
            return {name: _unpacked(values, wanted[name]) for name, values in table.items()}
        for place, values in places:
            values.append(_number(row[place]) if place < len(row) else math.nan)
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

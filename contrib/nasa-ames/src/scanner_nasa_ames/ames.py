"""The facets of a NASA Ames or ICARTT file, whose columns are known only by their labels."""

import datetime as dt
import re
from typing import TextIO

import numpy as np

from scanner_core import Asset, Facets, to_time
from scanner_core.coordinates import axes_box, points_box
from scanner_nasa_ames.ames_file import AmesFile, Column
from scanner_nasa_ames.columns import (
    counted_span,
    place_role,
    place_sign,
    stated_origin,
    unit_seconds,
)
from scanner_nasa_ames.lines import TOO_LARGE

_FROM_MIDNIGHT = re.compile(r"(?i)\b(utc?|gmt|universal|midnight|from 0+ ?(hours|z))\b")
_FROM_REFERENCE = re.compile(r"(?i)from (the )?file reference point")  # EBAS
_DAY_OF_YEAR = re.compile(r"(?i)julian day|day of (the )?year|day number|\bdoy\b")
_END_TIME = re.compile(r"(?i)\W*((end|stop)[ _]?(time|utc)|(time|utc)[ _]?(end|stop))")
_WITH_UNITS = re.compile(r"(.+?)\s*(?:\(([^()]*)\)|\[([^\[\]]*)\].*|,\s*([^,]*)(?:,.*)?)")
_STATION = re.compile(r"(?im)^(station|measurement) (latitude|longitude): *([-+]?\d+(?:\.\d*)?) *$")


def describe(asset: Asset, text: TextIO, skipped: int, is_small: bool) -> Facets:
    file = AmesFile(text, skipped)
    facets: Facets = {name: text for name, text in file.texts.items() if text}
    facets["variables"] = sorted(map(_variable, file.primary), key=lambda each: each["name"])
    time, end = _time_columns(file, asset.name.lower().endswith(".ict"))
    lat, lon, is_grid = _places(file)
    # The axes of a grid are in the header.
    wanted = [each for each in (time, end, lat, lon) if each and not each.values.size]
    if wanted and is_small:
        file.read_table(wanted)

    if not file.date:
        asset.report("no_time", "the header's date has no four-digit year")
    elif span := time and _span(file, time, end):
        facets |= span
    elif time and _FROM_REFERENCE.search(time.label):  # The header's date is only an origin.
        asset.report("no_time", "the table has no records" if is_small else TOO_LARGE)
    else:
        facets |= {"start_datetime": file.date, "end_datetime": file.date}

    box, reason = None, "no variables are named latitude and longitude"
    if lat and lon:
        reason = f"'{lat.label}' and '{lon.label}' hold no position" if is_small else TOO_LARGE
        if lat.values.size and lon.values.size:
            degrees = (place_sign(each.label) * each.numbers() for each in (lat, lon))
            box = (axes_box if is_grid else points_box)(*degrees)
    if box := box or _station(file):
        return facets | {"bbox": box}
    asset.report("no_box", reason)
    return facets


def _variable(column: Column) -> Facets:
    if found := _WITH_UNITS.fullmatch(column.label):
        name, units = filter(lambda part: part is not None, found.groups())
        return {"name": name, "units": units} if units else {"name": name}
    return {"name": column.label}


def _places(file: AmesFile) -> tuple[Column | None, Column | None, bool]:
    """Return a latitude and longitude that go together: a grid's, a track's or the stations'."""
    *bounded, unbounded = file.axes
    if file.index in (1001, 1010):
        sets = [[unbounded, *file.primary, *file.auxiliary]]
    else:
        track = [*bounded, *file.primary] if file.index in (2110, 2160) else []
        sets = [[] if file.index == 2310 else file.axes, track, file.auxiliary]
    for columns in sets:
        roles = {place_role(each.label): each for each in reversed(columns)}
        if "latitude" in roles and "longitude" in roles:
            return roles["latitude"], roles["longitude"], columns is file.axes
    return None, None, False


def _station(file: AmesFile) -> list[float] | None:
    """Return the box of the position that EBAS states in the comments."""
    stated = {
        (place.lower(), axis.lower()): float(value)
        for place, axis, value in _STATION.findall("\n".join(file.comments))
    }
    for place in ("measurement", "station"):
        if (place, "latitude") in stated and (place, "longitude") in stated:
            return points_box([stated[place, "latitude"]], [stated[place, "longitude"]])
    return None


def _time_columns(file: AmesFile, is_icartt: bool) -> tuple[Column | None, Column | None]:
    """Return the axis if it counts time from a known origin, and the column of end times."""
    axis = file.axes[-1]
    label, words = axis.label, axis.label.replace("_", " ")
    if _DAY_OF_YEAR.search(words):
        return axis, None
    # ICARTT counts seconds from midnight UTC, whatever the label says.
    is_icartt |= file.has_commas and unit_seconds(label) == 1 and "launch" not in label.lower()
    has_origin = _FROM_MIDNIGHT.search(words) or _FROM_REFERENCE.search(words)
    if not (is_icartt or ((has_origin or stated_origin(label)) and unit_seconds(label))):
        return None, None
    # Both ICARTT and EBAS put the end of each sample straight after its start.
    for end in file.primary[:1] if file.index == 1001 else file.auxiliary[:1]:
        if _END_TIME.match(end.label) and _unit(end) == _unit(axis):
            return axis, end
    return axis, None


def _unit(column: Column) -> int:
    return unit_seconds(column.label) or 1


def _span(file: AmesFile, axis: Column, end: Column | None) -> Facets | None:
    """Return the range of a time axis, unless its label turns out to mean something else."""
    midnight = dt.datetime.fromisoformat(to_time(file.date))
    values = axis.values[np.isfinite(axis.values)]
    if not values.size:
        return None
    first, last = float(values.min()), float(values.max())
    if _DAY_OF_YEAR.search(axis.label.replace("_", " ")):
        # Some count from 0 and some from 1, so only agreement with the header's date will do.
        day = midnight.timetuple().tm_yday
        if int(values[0]) != day:
            return None
        return counted_span(midnight - dt.timedelta(days=day), 86_400, first, last)
    is_ebas = bool(_FROM_REFERENCE.search(axis.label))
    bound = last + file.steps[0] if is_ebas and not end else last
    if end:
        bound = float(np.fmax.reduce(end.numbers(), initial=last))
    origin = stated_origin(axis.label) or midnight
    span = counted_span(origin, _unit(axis), first, max(bound, last), bounds=bound > last)
    # Outside EBAS, the header's date is that of the first record.
    start = dt.datetime.fromisoformat(span["start_datetime"])
    return span if is_ebas or abs(start - midnight) < dt.timedelta(days=2) else None

"""The step of a time axis, as an ISO 8601 duration."""

from typing import Any

import numpy as np

from scanner_netcdf.header import Values
from scanner_netcdf.time_units import MONTHS, SECONDS, dates, unit_of

_DAY = 86_400
_JITTER = 0.01
"""The part of a step by which a time may be off, as those counted in 32-bit floats are."""
_MOST_DATES = 14


def time_step(values: Values, positions: Values, units: str, calendar: str) -> str | None:
    """Return the step of ascending values, which have those positions on their axis, if regular."""
    if "%" in units:  # Dates written as numbers.
        origin, *_ = found = dates(values.tolist(), units, calendar)
        values = np.array([(each - origin).total_seconds() for each in found])
        units = f"seconds since {origin}"
    step = float(values[-1] - values[0]) / float(positions[-1])
    if not step > 0:
        return None
    error = float(np.abs(values - values[0] - positions * step).max())
    if (unit := unit_of(units)) in MONTHS:
        months = step * MONTHS[unit]
        is_whole = abs(months - round(months)) < _JITTER < months and error <= _JITTER * step
        return _in_months(round(months)) if is_whole else None
    step, error = step * SECONDS[unit], error * SECONDS[unit]
    if step >= 28 * _DAY and error < 4 * _DAY:
        # No time is far from its place, so a few show whether all follow the months.
        some = [*range(min(values.size - 1, _MOST_DATES)), -1]
        found = dates(values[some].tolist(), units, calendar)
        if count := _months_between(found, positions[some].tolist()):
            return _in_months(count)
    if error > _JITTER * step:
        return None
    return _in_seconds(step, max(2 * error / float(positions[-1]), step * 1e-6))


def _months_between(times: list[Any], positions: list[float]) -> int | None:
    """Return the step in months, if the times are all at the same point of their months."""
    months = [12 * (each.year - times[0].year) + each.month - times[0].month for each in times]
    step = round(months[-1] / positions[-1])
    if months != [step * each for each in positions]:
        return None
    days = {each.day for each in times}
    is_aligned = (
        max(days) - min(days) <= (step % 12 == 0)  # The middle of a leap year is a day off.
        or days <= {14, 15, 16, 17}
        or all(each.day == each.daysinmonth for each in times)
    )
    return step if is_aligned else None


def _in_months(months: int) -> str:
    return f"P{months}M" if months % 12 else f"P{months // 12}Y"


def _in_seconds(seconds: float, tolerance: float) -> str:
    """Return the roundest duration that is within the tolerance."""
    for length, form in ((_DAY, "P{}D"), (3600, "PT{}H"), (60, "PT{}M"), (1, "PT{}S")):
        if (count := round(seconds / length)) and abs(seconds - count * length) <= tolerance:
            return form.format(count)
    return f"PT{np.format_float_positional(seconds, 6, fractional=False, trim='-')}S"

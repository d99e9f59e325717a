"""Arithmetic on the times of records. Plugins may import this module."""

from datetime import datetime, timedelta

# Model years start at 0, which datetime lacks. The calendar repeats after 400 years.
_CYCLE = 146_097 * 86_400
_ORIGIN = datetime.fromisoformat("2000-01-01T00:00:00Z")


def seconds(time: str) -> int:
    """Return the seconds since the start of the year 0."""
    cycles, year = divmod(int(time[:4]), 400)
    in_cycle = datetime.fromisoformat(f"{2000 + year}{time[4:]}") - _ORIGIN
    return cycles * _CYCLE + int(in_cycle.total_seconds())


def midpoint(start: str, end: str) -> str:
    """Return the middle of a range, rounded down to the second."""
    is_period = start.endswith(":00Z") and end.endswith(":59Z")  # It includes its last second.
    cycles, rest = divmod((seconds(start) + seconds(end) + is_period) // 2, _CYCLE)
    time = _ORIGIN + timedelta(seconds=rest)
    return f"{cycles * 400 + time.year - 2000:04}-{time:%m-%dT%H:%M:%S}Z"

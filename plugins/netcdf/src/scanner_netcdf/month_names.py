"""Dates whose month is a name, which cannot be misread whatever the order of their parts."""

import re
from contextlib import suppress

from scanner_core import to_time

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
_DAY, _YEAR = r"(?P<day>\d\d?)", r"(?P<year>\d{4})"
_MONTH = r"(?P<month>[a-z]{3,9})"
_ORDERS = (
    rf"{_DAY}[-/. ]?{_MONTH}[-/., ]*{_YEAR}(?!\d)(?P<clock>.*)",
    rf"{_YEAR}[-/. ]?{_MONTH}[-/. ]?{_DAY}(?!\d)(?P<clock>.*)",
    rf"{_MONTH}[-/. ]+{_DAY}[-/, ]+{_YEAR}(?!\d)(?P<clock>.*)",
    rf"{_MONTH} +{_DAY} (?P<clock>\d\d:.*) {_YEAR}",  # As C's `ctime` writes it.
)
_DATES = [re.compile(_WEEKDAY + each, re.IGNORECASE | re.ASCII) for each in _ORDERS]


def year_first(text: str) -> str:
    """Return `14-APR-2017 10:27` as `2017-04-14 10:27`, and any other text as it is."""
    for pattern in _DATES:
        if date := pattern.fullmatch(text):
            with suppress(ValueError):  # The word is no month.
                month = to_time(f"{date['year']}-{date['month']}")[:7]
                return f"{month}-{int(date['day']):02d} {date['clock'].lstrip('T:,_ ')}".rstrip()
    return text

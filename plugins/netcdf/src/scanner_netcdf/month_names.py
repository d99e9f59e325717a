"""Dates whose month is a name, which cannot be misread whatever the order of their parts."""

import re

_MONTHS = "january february march april may june july august september october november december"
_NUMBERS = {
    spelling: number
    for number, name in enumerate(_MONTHS.split(), 1)
    for spelling in (name, name[:3])
} | {"sept": 9}
_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*,? +)?"
_DAY, _YEAR = r"(?P<day>\d\d?)", r"(?P<year>\d{4})"
_MONTH = rf"(?P<month>{'|'.join(_NUMBERS)})"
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
            month, clock = _NUMBERS[date["month"].lower()], date["clock"].lstrip("T:,_ ")
            return f"{date['year']}-{month:02d}-{int(date['day']):02d} {clock}".rstrip()
    return text

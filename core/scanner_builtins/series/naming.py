"""Makes the id and title of a series from its path without the times."""

import hashlib
import re
from datetime import datetime, timedelta
from functools import lru_cache

from scanner_builtins.series.paths import GAP, DatedPath
from scanner_builtins.series.stamps import DAY, Period

_LONGEST_LABEL = 120
_SUFFIX = re.compile(r"\.[A-Za-z][A-Za-z0-9]{0,7}(?:\.(?:gz|bz2|xz|zst|Z))?$")
_GAPS = re.compile(rf"([-_. ]?)(?:(?<![A-Za-z0-9])[A-Za-z])?{GAP}[-_. ]*")
_UNSAFE = re.compile(r"[^A-Za-z0-9_-]+")


def series_of(path: DatedPath) -> tuple[str, str]:
    """Return the id and title of the series, or of the year or month of it, that has this file."""
    period = path.period
    return _named(path.folder, path.name, period.precision, period.is_range, _part(period))


@lru_cache(maxsize=4096)
def _part(period: Period) -> str:
    """Cut daily files by year and finer ones by month, so that clients can load an item."""
    first, last = int(period.start[:4]), int(period.end[:4])
    if period.precision < DAY or last - first > 1:
        return ""
    # Model years start at 0, which datetime lacks. The calendar repeats after 400 years.
    year = 2000 + first % 400
    start = datetime.fromisoformat(f"{year}{period.start[4:]}")
    length = datetime.fromisoformat(f"{year + last - first}{period.end[4:]}") - start
    if length >= timedelta(days=2):
        return ""
    # A daily file of six-hourly steps ends at 18:00.
    return period.start[: 4 if length >= timedelta(hours=18) else 7]


@lru_cache(maxsize=4096)
def _named(folder: str, name: str, precision: int, is_range: bool, part: str) -> tuple[str, str]:
    label = _words(_SUFFIX.sub("", name))
    # The nearest folder that is no time often says what the name does not.
    if (place := _place(folder)).lower() not in label.lower():
        label = f"{place}/{label}" if label else place
    label = label or "files"
    key = f"{folder}{name}{GAP}{precision}{GAP}{is_range}"
    digest = hashlib.sha256(key.encode(errors="surrogateescape")).hexdigest()[:12]
    slug = _UNSAFE.sub("_", label.replace(".", "_"))[-_LONGEST_LABEL:]
    return (f"{slug}_{part}-{digest}", f"{label}, {part}") if part else (f"{slug}-{digest}", label)


@lru_cache(maxsize=1024)
def _place(folder: str) -> str:
    return next(filter(None, map(_words, reversed(folder.split("/")))), "")


def _words(text: str) -> str:
    if GAP in (text := text.removesuffix(GAP)):
        text = _GAPS.sub(r"\1", text)
    return text.strip("-_. =")

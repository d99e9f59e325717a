"""What STAC leaves out unless `include` names it."""

import re
from functools import lru_cache
from typing import Any

HISTORY = re.compile(r"(?i)(.*[_:. ])?history([_ ].*)?")
PER_FILE = re.compile(r"(?i)checksum|sha\d+|md5|tracking_id|(file_?)?uuid")
"""These identify one file, so they stay on its asset."""

# A path of two folders or more that is no part of a URL, a date, a fraction or a unit.
_PATH = re.compile(
    r"""(?:^|[\s=:,;"'(\[]|file://)(?:~\w*|\$\w+|\.\.?)?/[A-Za-z_][\w.+-]{2,}/[\w.*$-]"""
    r"|\b[A-Z]:\\\w"
)
_IDENTIFIER = re.compile(
    r"(?i)(hdl:[\d.]+/|urn:uuid:)?[0-9a-f]{8}(-?[0-9a-f]{4}){3}-?[0-9a-f]{12,}"
)


@lru_cache(maxsize=256)  # Media types and units recur in every item.
def holds_path(text: str) -> bool:
    return bool(_PATH.search(text))


def is_omitted_list(values: list[Any]) -> bool:
    """Return whether it holds a path, or the checksums or UUIDs of several files."""
    for each in values:
        if type(each) is str and ("/" in each or "\\" in each) and holds_path(each):
            return True
    if len(values) < 2 or type(first := values[0]) is not str or len(first) < 32:
        return False
    return all(type(each) is str and _IDENTIFIER.fullmatch(each) for each in values)

"""Version numbers: in the names of tags, and as keys that sort."""

import re

_IN_TAG = re.compile(
    r"(?:[vV]?(?=\d)|.*?(?=\d+[._]\d)|.*[-_/@][vV](?=\d+$))"
    r"(\d+(?:[._-]\d+)*(?:[-._+]?[A-Za-z][\w.+-]*)?)"
)
"""A lone number counts only at the start or after a `v`, since `fix-123` is no version."""
_COMMIT_ID = re.compile(r"(?=.*[a-f])[0-9a-f]{7,64}")
_RELEASE = re.compile(r"\D*(\d+(?:[._-]\d+)*)([^+]*)", re.ASCII)
_PHASES = {
    "1": "dev snapshot",
    "2": "a alpha",
    "3": "b beta",
    "4": "c cr m pre preview rc",
    "5": "final ga release",
    "6": "p patch pl post r rev sp",
}
_PHASE_OF = {word: phase for phase, words in _PHASES.items() for word in words.split()}
_FINAL, _UNKNOWN = "5", "0"


def version_in_tag(name: str) -> str | None:
    """Return the `1.2` of `v1.2`, `release/1.2` or `tides-1_2`."""
    found = None if _COMMIT_ID.fullmatch(name) else _IN_TAG.fullmatch(name)
    return found[1].replace("_", ".") if found else None


def version_key(version: str) -> str | None:
    """Return a text that sorts as the version does: 1.9, 1.10.dev0, 1.10rc1, 1.10, 1.10.post1."""
    if not (found := _RELEASE.match(version.lower())):
        return None
    numbers = [_sortable(number) for number in re.findall(r"\d+", found[1])]
    while numbers[1:] and numbers[-1] == _sortable("0"):
        numbers.pop()
    rest = [
        _sortable(part) if part.isdigit() else _PHASE_OF.get(part, _UNKNOWN + part)
        for part in re.findall(r"[0-9]+|[a-z]+", found[2])
    ]
    # A hyphen sorts before a dot, so 1.2 and its suffixes come before 1.2.1.
    return f"{'.'.join(numbers)}-{'.'.join([*rest, _FINAL])}"


def _sortable(number: str) -> str:
    """Put a letter for the count of digits first, so that 9 is `a9` and 10 is `b10`."""
    digits = number.lstrip("0") or "0"
    return chr(ord("a") + min(len(digits), 26) - 1) + digits

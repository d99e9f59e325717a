"""What steps read from an asset, kept so that they need not read it again."""

from typing import Any

import msgspec

from scanner_core.hooks.inputs import Entry

Fingerprint = tuple[int | None, int | None, int | str | None]
SPARE_RESULTS = 8
"""Results of steps no longer in use are kept too, so that undoing an edit opens no file."""


def fingerprint(entry: Entry) -> Fingerprint:
    return entry.size, entry.modified_ns, entry.tag


NO_FINGERPRINT = fingerprint(Entry(""))


class Result(msgspec.Struct, array_like=True, omit_defaults=True):
    facets: dict[str, Any] | None
    """None if the step dropped the asset."""
    related: dict[str, Fingerprint | None] = {}
    """The other files that the step read, or looked for in vain."""


class Saved(msgspec.Struct, array_like=True, omit_defaults=True):
    """Valid for as long as the asset has this fingerprint."""

    fingerprint: Fingerprint
    results: dict[str, Result] = {}
    sha1: str = ""
    copy: str = ""
    """The name of its retained copy."""

    def has_more_than(self, other: "Saved | None") -> bool:
        other = other or Saved(NO_FINGERPRINT)
        return bool(self.results.keys() - other.results.keys() or (self.sha1 and not other.sha1))

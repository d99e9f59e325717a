"""What steps read from an asset, cached so that they need not read it again."""

from typing import Any

import msgspec

from scanner_core.api.findings import Finding
from scanner_core.api.inputs import Entry

Fingerprint = tuple[int | None, int | float | None, int | str | None]
NO_FINGERPRINT: Fingerprint = (None, None, None)
SPARE_RESULTS = 8
"""Results of steps no longer in use are kept too, so that undoing an edit opens no file."""


def fingerprint(entry: Entry) -> Fingerprint:
    return entry.size, entry.modified_ns, entry.tag


def fingerprint_if_found(entry: Entry | None) -> Fingerprint | None:
    return fingerprint(entry) if entry else None


def is_same(old: Fingerprint | None, new: Fingerprint | None, trust_mtime: bool) -> bool:
    if trust_mtime and old and new and new[1] is not None:
        return old[:2] == new[:2]
    return old == new


def fit_time(entry: Entry) -> Entry:
    """Make a time before 1678 or after 2262 a float, since it does not fit 64 bits."""
    if entry.modified_ns is not None and abs(entry.modified_ns) >= 1 << 63:
        entry.modified_ns = float(entry.modified_ns)
    return entry


class CachedResult(msgspec.Struct, array_like=True):
    facets: dict[str, Any] | None
    """None if the step dropped the asset."""
    version: str = ""
    """Empty for a result from catalog format 1."""
    related: dict[str, Fingerprint | None] = {}
    """The other files that the step read or looked for, relative to the asset's folder."""
    findings: list[Finding] = []


class Fixity(msgspec.Struct, array_like=True):
    """The hashes of an asset, by algorithm, and the doubts about them."""

    digests: dict[str, str] = {}
    """Of the content as it was last read."""
    trusted: dict[str, str] = {}
    """Of the last good content with this size and mtime, until `digests` are found to be good."""
    disputes: list[str] = []
    """The messages of its findings."""
    accepted: list[str] = []
    missing: list[str] = []
    """Of a manifest: the files that it lists, and that do not exist."""

    @property
    def is_in_dispute(self) -> bool:
        return any(each not in self.accepted for each in self.disputes)

    def before_reading(self) -> "Fixity":
        """Return what the next reading of the content is compared with."""
        trusted = self.trusted if self.is_in_dispute or not self.digests else self.digests
        return Fixity({}, trusted, [], self.accepted)


class StepCache(msgspec.Struct, array_like=True):
    """Valid for as long as the asset has this fingerprint."""

    fingerprint: Fingerprint
    results: dict[str, CachedResult] = {}
    sha1: str = ""
    copy: str = ""
    """The name of its retained copy."""
    fixity: Fixity | None = None

    def is_unmodified(self, now: Fingerprint) -> bool:
        """Return whether a file claims to have the same content: by its size and mtime."""
        # A ctime also changes with a chmod, but a new ETag or blob id declares new content.
        if isinstance(now[2], str) and now[2] != self.fingerprint[2]:
            return False
        return now[1] is not None and self.fingerprint[:2] == now[:2]

    def emptied(self, now: Fingerprint) -> "StepCache":
        """Return the cache for reading the asset again."""
        kept = self.fixity and self.is_unmodified(now) and self.fixity.before_reading()
        return StepCache(now, fixity=kept or None)

    def has_more_than(self, other: "StepCache | None") -> bool:
        other = other or StepCache(NO_FINGERPRINT)
        return bool(self.results.keys() - other.results.keys() or (self.sha1 and not other.sha1))


encode_cache = msgspec.json.Encoder().encode
decode_cache = msgspec.json.Decoder(StepCache).decode

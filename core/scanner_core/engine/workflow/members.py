"""How the members of archives are named, and how their changes show.

A member's tag has two parts. The first changes with its own bytes, and decides whether its step
cache holds. The second changes with any member of the archive, so that a changed sidecar is
noticed although an unchanged archive is never opened.
"""

from collections.abc import Iterator

import msgspec

from scanner_core.api.inputs import Entry, Storage
from scanner_core.engine.workflow.asset import AssetState
from scanner_core.engine.workflow.step_cache import StepCache

INSIDE = "!/"
"""What stands between the URI of an archive and the path of a member."""


def enclosing(uri: str) -> Iterator[str]:
    """Yield the URIs of what may be archives around a URI, the outermost first."""
    end = -1
    while (end := uri.find(INSIDE, end + 1)) >= 0:
        yield uri[:end]


def members_root(archive: str) -> str:
    """Return the URI that an archive's members are below."""
    return archive + INSIDE[0]


def member_tag(own: int | str, whole: str) -> str:
    return f"{INSIDE}{whole} {msgspec.json.encode(own).decode()}"


def is_member(entry: Entry) -> bool:
    return isinstance(entry.tag, str) and entry.tag.startswith(INSIDE)


class MemberState(AssetState):
    def __init__(self, folder: str, entry: Entry, storage: Storage, root: str) -> None:
        self.archive_digest, _, own = str(entry.tag).partition(" ")
        entry = msgspec.structs.replace(entry, tag=msgspec.json.decode(own))
        super().__init__(folder, entry, storage, root)
        self.is_offline = entry.is_offline

    def load_cache(self) -> StepCache:
        # Many archives give all members one fixed time, so size and mtime prove nothing.
        if self.earlier and self.earlier.fingerprint[2] != self.entry.tag and not self.is_offline:
            self.earlier = None
        return super().load_cache()

    def stat_related(self, name: str) -> Entry | None:
        found = super().stat_related(name)
        if found and found.tag is None:  # Members with no checksum share their archive's tag.
            found.tag = self.entry.tag
        return found

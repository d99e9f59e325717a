"""Inputs list assets, report removals and open bytes."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO, ClassVar

import msgspec

from scanner_core.errors import ScannerError
from scanner_core.hooks.plugin import Plugin, hookspec


class Entry(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """An asset as its input gives it. A change to any field has it processed again.

    An entry with no size, time or tag is only a name: `stat` is asked if a step reads it.
    """

    name: str
    """The URI; inside a `Folder`, its last segment."""
    size: int | None = None
    modified_ns: int | None = None
    tag: int | str | None = None
    """Whatever else shows a change of content: a ctime, an ETag, a blob id."""
    facets: dict[str, Any] | None = None
    is_store: bool = False
    """The asset is a folder of members, such as a Zarr store."""
    error: str | None = None
    """Why the asset is a failure whatever its workflow, as a dangling link is."""


class Folder(msgspec.Struct, gc=False):
    """The entries of one folder, in a steady order, which lets a rescan compare them as one."""

    uri: str
    """Ends in a slash."""
    entries: list[Entry]
    is_mount: bool = False


class Part(msgspec.Struct, array_like=True):
    """More to list, which comes back to `Input.list`, maybe in another worker."""

    uri: str
    """Nothing at or below this is removed if the part fails."""
    token: Any = None
    """JSON values and bytes that the input needs to go on."""


class Unlisted(msgspec.Struct, array_like=True):
    """A failure to list. Nothing at or below the URI is removed; an empty URI means all."""

    uri: str
    reason: str


class Removed(msgspec.Struct):
    """From a live input: the asset, or everything below the folder, is gone."""

    uri: str
    but_for: frozenset[str] = frozenset()
    """The URIs at or below it that are there again."""


class Checkpoint(msgspec.Struct):
    """From a live input: when the generator resumes, all that it gave is safe on disk.

    Give one about every second, also when idle.
    """


Listed = Entry | Folder | Part | Unlisted | Removed | Checkpoint


class Input(Plugin, ABC):
    """Lists assets, reports removals and opens an asset's bytes."""

    lists_in_workers: ClassVar[bool] = False
    """`list` gives a few thousand entries at most, and the rest as parts."""

    is_live: ClassVar[bool] = False
    """`list` gives changes until it is stopped, and what it does not name stays."""

    @hookspec
    @abstractmethod
    def location(self) -> str:
        """Say what is listed, without credentials. The catalog knows the source by this."""

    @hookspec
    @abstractmethod
    def list(self, part: Part | None) -> Iterator[Listed]:
        """Give the assets. `part` is None at first, then each `Part` that was given."""

    @hookspec
    def roots(self) -> Sequence[str]:
        """Give the URIs below which every asset is listed. A listing of names has none."""
        return ()

    @hookspec
    def open(self, uri: str, entry: Entry | None) -> BinaryIO:
        """Open a URI as a seekable file. `entry` is given where it is known."""
        raise ScannerError(f"the input {type(self).__name__} cannot open {uri}")

    @hookspec
    def stat(self, uri: str) -> Entry:
        """Give a URI's entry as `list` would now, or raise FileNotFoundError."""
        return Entry(uri)

    @hookspec
    def local_path(self, uri: str) -> str | None:
        """Give the path of a URI on this machine, if it has one."""
        return None

    @hookspec
    def members(self, uri: str) -> Sequence[str]:
        """Give the names of the files and folders directly inside a store's folder."""
        raise ScannerError(f"the input {type(self).__name__} cannot look inside {uri}")

    @hookspec
    def prefetch(self, assets: Sequence[tuple[str, Entry]]) -> None:
        """Hear which URIs this worker is about to open, in order."""

    @hookspec
    def pass_over(self, paths: Sequence[Path]) -> None:
        """Hear, before `list`, which local files and folders the run itself writes."""

    @hookspec
    def stop(self) -> None:
        """Have a live `list` end after its next checkpoint. Called from a signal handler."""

    @classmethod
    def claim(cls, location: str) -> dict[str, Any] | None:
        """Give the options with which this input reads a path or URL, if it can."""
        return None

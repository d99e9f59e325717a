"""An asset as a step sees it: its name, and the one way to its bytes."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from contextlib import AbstractContextManager
from typing import Any, BinaryIO

from scanner_core.api.errors import ScannerError
from scanner_core.api.inputs import Entry
from scanner_core.api.times import from_epoch

Facets = dict[str, Any]
"""Values by name: what steps find out about an asset."""
Body = dict[str, Any]
"""The JSON object of an asset, item or collection. Its facets are under `properties`."""

_FIRST_SECOND, _LAST_SECOND = -62_135_596_800, 253_402_300_799  # The years 1 and 9999.


class Asset(ABC):
    """One file, object or store, identified by its URI."""

    __slots__ = ("entry", "facets", "name", "root", "subject", "uri")

    uri: str
    name: str
    """The last segment of the URI."""
    subject: str
    """What patterns search: the URI, unless a pre-processor has changed it."""
    root: str
    """The source's root, or empty for a listing."""
    entry: Entry
    """The asset as its input listed it."""
    facets: Facets
    """All facets so far, for steps that read no content."""

    @property
    def size(self) -> int | None:
        """The size in bytes, if it is known."""
        return self.entry.size

    @property
    def is_store(self) -> bool:
        """It is a folder of members, such as a Zarr store."""
        return self.entry.is_store

    @abstractmethod
    def open(self, member: str = "") -> BinaryIO:
        """Open the asset, or a member of a store, as a seekable file."""

    @abstractmethod
    def open_related(self, name: str) -> BinaryIO:
        """Open another file, relative to the asset's folder. The step runs again if it changes."""

    @abstractmethod
    def members(self, folder: str = "") -> Sequence[str]:
        """Return the names directly inside a store, or inside one of its folders."""

    @abstractmethod
    def path(self) -> str | None:
        """Return a local path to the bytes if they have one, for libraries that are faster so."""

    @abstractmethod
    def as_file(self) -> AbstractContextManager[str]:
        """Provide a local path for a `with` block, using a temporary copy if necessary."""

    @abstractmethod
    def report(self, check: str, message: str) -> None:
        """Report a finding: a warning about the asset that fails nothing."""

    @abstractmethod
    def attachment(self, name: str) -> bytes | None:
        """Return what an indexer attached to the content. The step must name it in `needs`."""

    def read(self, limit: int) -> bytes:
        """Return all the bytes, or raise if there are more than `limit`."""
        if (self.size or 0) > limit or len(data := self.head(limit + 1)) > limit:
            raise ScannerError(f"larger than the limit of {limit:,} bytes")
        return data

    def head(self, count: int) -> bytes:
        """Return the first `count` bytes."""
        with self.open() as file:
            data = file.read(expected := self._at_most(count))
            return data + file.read(count - expected) if len(data) == expected < count else data

    def hexdigest(self, algorithm: str) -> str:
        """Hash the bytes without holding them all in memory."""
        hasher, count = hashlib.new(algorithm, usedforsecurity=False), self._at_most(1 << 20)
        with self.open() as file:
            while block := file.read(count):
                hasher.update(block)
        return hasher.hexdigest()

    def fields(self) -> Body:
        """Return the record's `location`, `filename`, `extension`, `size` and `modified_time`."""
        return add_fields({}, self, self.entry.size, self.entry.modified_ns)

    def _at_most(self, count: int) -> int:
        # A read allocates all the memory that it is asked for, which costs more than a small file.
        return count if self.size is None else min(count, self.size + 4096)


def add_fields(body: Body, asset: Asset, size: int | None, modified_ns: float | None) -> Body:
    body["location"], body["filename"] = asset.uri, asset.name
    stem, dot, suffix = asset.name.rpartition(".")
    if stem.strip("."):
        body["extension"] = dot + suffix
    if size is not None:
        body["size"] = size
    if modified_ns is not None:
        if isinstance(modified_ns, float):  # It is exact to some microseconds.
            modified_ns = round(modified_ns / 1e6) * 1_000_000
        if _FIRST_SECOND <= (second := modified_ns // 1_000_000_000) <= _LAST_SECOND:
            body["modified_time"] = from_epoch(second)
    return body

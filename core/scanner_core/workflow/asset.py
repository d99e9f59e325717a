"""An asset as a step sees it: its name, and the one way to its bytes."""

import errno
import hashlib
import posixpath
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import BinaryIO

import msgspec

from scanner_core.errors import PassingError, ScannerError, is_passing, reason
from scanner_core.hooks.extraction import Facets
from scanner_core.hooks.inputs import Entry, Input
from scanner_core.workflow.saved import NO_FINGERPRINT, Fingerprint, Saved, fingerprint


class Failure(msgspec.Struct, array_like=True, frozen=True):
    step: str
    reason: str
    is_passing: bool = False
    is_unserved: bool = False
    """A rerun lacked the bytes."""


class Unserved(PassingError):
    """The bytes that a rerun needs are not to be had."""


class Asset:
    """One file, object or store, known by its URI."""

    __slots__ = (
        "categories",
        "copy",
        "entry",
        "facets",
        "failures",
        "findings",
        "input",
        "may_read",
        "name",
        "opened",
        "related",
        "root",
        "saved",
        "subject",
        "uri",
        "volatile",
    )

    def __init__(self, uri: str, name: str, entry: Entry, input: Input | None, root: str) -> None:
        self.uri = uri
        self.name = name
        """The last segment of the URI."""
        self.subject = uri
        """What patterns search: the URI, unless a pre-processor has changed it."""
        self.root = root
        """The source's root, or empty for a listing."""
        self.entry = entry
        self.facets: Facets = {}
        """All facets so far, for steps that read no content."""
        # The rest is the runner's.
        self.input = input
        self.copy: str | None = None
        self.saved: Saved | None = None
        self.categories: Sequence[str] = ()
        self.failures: tuple[Failure, ...] = ()
        self.findings: tuple[tuple[str, str], ...] = ()
        self.related: dict[str, Fingerprint | None] | None = None
        self.may_read = self.opened = self.volatile = False

    @property
    def size(self) -> int | None:
        return self.saved.fingerprint[0] if self.saved else self.entry.size

    @property
    def is_store(self) -> bool:
        return self.entry.is_store

    def open(self, member: str = "") -> BinaryIO:
        """Open the asset, or a member of a store, as a seekable file."""
        if member:
            return self._reader().open(self._member(member), None)
        if self.copy and self._permit():
            return open(self.copy, "rb")
        known = self.saved.fingerprint if self.saved else fingerprint(self.entry)
        return self._reader().open(self.uri, Entry(self.name, *known))

    def read(self, limit: int) -> bytes:
        """Give all the bytes, or refuse an asset that has more than `limit`."""
        if (self.size or 0) > limit or len(data := self.head(limit + 1)) > limit:
            raise ScannerError(f"larger than the limit of {limit:,} bytes")
        return data

    def head(self, count: int) -> bytes:
        """Give the first `count` bytes."""
        with self.open() as file:
            data = file.read(expected := self._at_most(count))
            return data + file.read(count - expected) if len(data) == expected < count else data

    def hexdigest(self, algorithm: str) -> str:
        """Hash the bytes without holding them all."""
        hasher, count = hashlib.new(algorithm, usedforsecurity=False), self._at_most(1 << 20)
        with self.open() as file:
            while block := file.read(count):
                hasher.update(block)
        return hasher.hexdigest()

    def members(self, folder: str = "") -> Sequence[str]:
        """Give the names directly inside a store, or inside one of its folders."""
        return self._reader().members(self._member(folder) if folder else self.uri)

    def path(self) -> str | None:
        """Give a local path to the bytes, if they have one, for libraries that are faster so."""
        return self.copy if self.copy and self._permit() else self._reader().local_path(self.uri)

    @contextmanager
    def as_file(self) -> Iterator[str]:
        """Give a local path, by way of a temporary copy if need be."""
        if path := self.path():
            yield path
            return
        with self.open() as source, tempfile.NamedTemporaryFile() as copy:
            shutil.copyfileobj(source, copy)
            copy.flush()
            yield copy.name

    def open_related(self, name: str) -> BinaryIO:
        """Open another file, named from the asset's folder. The step is redone if it changes."""
        uri = self.uri.removesuffix(self.name) + name
        reader = self._reader()
        found = self.fingerprint_of(uri)
        self.related = {**(self.related or {}), uri: found}
        if found is None:
            raise FileNotFoundError(errno.ENOENT, "No such file", uri)
        return reader.open(uri, Entry(name, *found))

    def report(self, check: str, message: str) -> None:
        """Report a finding: a warning about the asset that fails nothing."""
        self.findings += ((check, message),)

    def fingerprint_of(self, uri: str) -> Fingerprint | None:
        try:
            return fingerprint(self.input.stat(uri)) if self.input else None
        except FileNotFoundError:
            return None

    def results(self, earlier: Saved | None) -> Saved:
        """Give what is saved for the asset as it is now. A listed file is first seen here."""
        if self.saved is None:
            now = fingerprint(self.entry)
            if now == NO_FINGERPRINT:
                self.volatile = True
                if self.input:
                    now = fingerprint(self.input.stat(self.uri))
                elif earlier:
                    now = earlier.fingerprint
            self.saved = earlier if earlier and earlier.fingerprint == now else Saved(now)
        return self.saved

    def fail(self, step: str, error: BaseException) -> None:
        failure = Failure(step, reason(error), is_passing(error), isinstance(error, Unserved))
        self.failures += (failure,)

    def _at_most(self, count: int) -> int:
        # A read sets aside all the memory that it is asked for, which costs more than a small file.
        return count if self.size is None else min(count, self.size + 4096)

    def _permit(self) -> bool:
        if not self.may_read:
            raise ScannerError("a method that opens assets must set reads_content = True")
        self.opened = True
        return True

    def _reader(self) -> Input:
        if self.input is None:
            raise Unserved("needs the bytes, and has no saved result")
        self._permit()
        return self.input

    def _member(self, member: str) -> str:
        if (inside := posixpath.normpath(member)).split("/")[0] in ("", ".."):
            raise ScannerError(f"'{member}' is outside the store")
        return f"{self.uri}/{inside}"

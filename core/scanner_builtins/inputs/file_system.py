"""The `file_system` input."""

import errno
import heapq
import os
import stat
import zlib
from collections.abc import Iterator, Sequence
from itertools import chain, islice
from operator import attrgetter
from pathlib import Path
from typing import Any, BinaryIO

import attrs

from scanner_core import (
    ZARR_MARKERS,
    Entry,
    Folder,
    Input,
    Listed,
    Part,
    ScannerError,
    Unlisted,
    hookimpl,
    is_within,
    mounts,
    option,
    path_to_uri,
    reason,
    store_entry,
    uri_to_path,
    without_credentials,
)

_PAGE = 2000
"""A folder with more names than this is listed in pages, which workers share."""
_LARGEST_STUB = 1_000_000
"""A larger file with no blocks on disk is on tape. A small one may be inside its inode."""


@attrs.frozen
class WalkOptions:
    followlinks: bool = option("Follow links to folders.", False)
    topdown: bool = option("Accepted for asset-scanner's configs, and not used.", True)


@attrs.define
class FileSystem(Input):
    """Every file below a folder. A Zarr store is one asset."""

    path: Path = option("The folder, or one file.")
    base_uri: str | None = option("What descriptions and outputs call that folder.", None)
    follow_links: bool = option("Follow links to folders. Loops end.", False)
    kwargs: WalkOptions = option("asset-scanner's `{followlinks: true}`.", WalkOptions())

    hooks_version = 1
    result_version = 1
    lists_in_workers = True

    _root: str = attrs.field(init=False)
    _real_root: str = attrs.field(init=False)
    _base: str = attrs.field(init=False)
    _skipped: dict[str, set[str]] = attrs.field(init=False, factory=dict)
    _mounts: set[str] = attrs.field(init=False, factory=set)

    def __attrs_post_init__(self) -> None:
        self._root = str(self.path).rstrip("/")
        # A root that is itself a link to a file does not stand for its target.
        is_file = os.path.isfile(self.path) and os.path.islink(self.path)
        self._real_root = self._root if is_file else os.path.realpath(self.path).rstrip("/")
        self._base = without_credentials(self.base_uri or path_to_uri(self._root)).rstrip("/")
        self.follow_links |= self.kwargs.followlinks

    @classmethod
    @hookimpl
    def claim(cls, location: str) -> dict[str, Any] | None:
        return None if "://" in location else {"path": location}

    @hookimpl
    def location(self) -> str:
        return self._base or "/"

    @hookimpl
    def roots(self) -> Sequence[str]:
        return [self._base]

    @hookimpl
    def pass_over(self, paths: Sequence[Path]) -> None:
        if self.path.is_file():
            return
        root = os.path.realpath(self.path).rstrip("/")
        for path in paths:
            for real in (os.path.realpath(path), f"{os.path.realpath(path.parent)}/{path.name}"):
                if uri := self._uri_of(root, real):
                    folder, _, name = uri.rpartition("/")
                    self._skipped.setdefault(f"{folder}/", set()).add(uri_to_path(name))
        # A bind mount has its parent's device number, so only the system's table shows it.
        self._mounts = {f"{self._uri_of(root, point)}/" for point in mounts()}

    @hookimpl
    def local_path(self, uri: str) -> str:
        if uri.startswith(self._base):
            return self._root + uri_to_path(uri[len(self._base) :])
        return uri_to_path(uri)

    @hookimpl
    def open(self, uri: str, entry: Entry | None) -> BinaryIO:
        path = self.local_path(uri)
        # Opening a pipe would wait for ever for a writer.
        file = open(path, "rb", opener=lambda name, flags: os.open(name, flags | os.O_NONBLOCK))  # noqa: SIM115
        if not stat.S_ISREG(os.fstat(file.fileno()).st_mode):
            file.close()
            raise ScannerError(f"{uri} is not a regular file")
        return file

    @hookimpl
    def stat(self, uri: str) -> Entry:
        path = self.local_path(uri)
        own = os.lstat(path)
        found = os.stat(path) if stat.S_ISLNK(own.st_mode) else own
        entry = (stat.S_ISDIR(found.st_mode) and store_entry(self, uri)) or _entry(uri, found)
        if found is not own and not entry.is_store:
            # Pointing a link elsewhere is a change, even to a file of the same size and age.
            entry.tag = max(found.st_ctime_ns, own.st_ctime_ns)
        if found is not own:
            target = os.path.realpath(path)
            entry.link = self._uri_of(self._real_root, target) or path_to_uri(target)
        return entry

    @hookimpl
    def members(self, uri: str) -> Sequence[str]:
        return sorted(map(path_to_uri, os.listdir(self.local_path(uri))))

    @hookimpl
    def list(self, part: Part | None) -> Iterator[Listed]:
        if part is None:
            if "*" in self._root and not os.path.lexists(self.path):
                raise ScannerError("a path takes no wildcards; name the folder, and add `filters`")
            if stat.S_ISDIR(mode := self.path.stat().st_mode):
                yield Part(f"{self._base}/", ((), None))
            elif stat.S_ISREG(mode):
                yield self.stat(self._base)
            else:
                raise ScannerError("it is neither a file nor a folder")
            return
        ancestors, page = part.token
        if page is None:
            yield from self._list_folder(part.uri, ancestors)
            return
        for name in _unpack(page):
            yield from self._list_one(part.uri + path_to_uri(name), ancestors)

    def _list_folder(self, uri: str, ancestors: Sequence[Any]) -> Iterator[Listed]:
        # Through a descriptor, the system need not walk the whole path again for each file.
        descriptor = os.open(self.local_path(uri), os.O_RDONLY | os.O_DIRECTORY)
        try:
            here = os.fstat(descriptor)
            place = [here.st_dev, here.st_ino]
            if place in ancestors:
                return
            is_mount = uri in self._mounts or bool(ancestors and ancestors[-1][0] != here.st_dev)
            ancestors = (*ancestors, place) if self.follow_links else (place,)
            with os.scandir(descriptor) as children:
                if skipped := self._skipped.get(uri):
                    wanted: Iterator[os.DirEntry[str]] = (
                        c for c in children if c.name not in skipped
                    )
                else:
                    wanted = children
                first = {child.name: child for child in islice(wanted, _PAGE + 1)}
                is_large = len(first) > _PAGE
                may_be_store = is_large or not ZARR_MARKERS.isdisjoint(first)
                if may_be_store and (store := store_entry(self, uri[:-1])):
                    yield store
                elif is_large:
                    yield Folder(uri, [], is_mount)
                    names = chain(first, map(attrgetter("name"), wanted))
                    yield from (Part(uri, (ancestors, page)) for page in _pages(names))
                else:
                    yield from self._list_children(Folder(uri, [], is_mount), first, ancestors)
        finally:
            os.close(descriptor)

    def _list_children(
        self, folder: Folder, children: dict[str, os.DirEntry[str]], ancestors: Sequence[Any]
    ) -> Iterator[Listed]:
        for raw in sorted(children):
            child, name = children[raw], raw if raw.isascii() else path_to_uri(raw)
            try:
                if child.is_file(follow_symlinks=False):
                    folder.entries.append(_entry(name, child.stat(follow_symlinks=False)))
                    continue
                if child.is_dir(follow_symlinks=False):
                    yield Part(f"{folder.uri}{name}/", (ancestors, None))
                    continue
            except OSError:
                pass  # The slower way meets the same error, and says what it means.
            for listed in self._list_one(folder.uri + name, ancestors):
                if isinstance(listed, Entry):
                    listed.name = name
                    folder.entries.append(listed)
                else:
                    yield listed
        yield folder

    def _list_one(self, uri: str, ancestors: Sequence[Any]) -> Iterator[Listed]:
        path = self.local_path(uri)
        try:
            found = os.lstat(path)
            if stat.S_ISREG(found.st_mode):
                yield _entry(uri, found)
            elif stat.S_ISREG(mode := os.stat(path).st_mode):
                yield self.stat(uri)
            elif stat.S_ISDIR(mode) and (self.follow_links or stat.S_ISDIR(found.st_mode)):
                yield Part(f"{uri}/", (ancestors, None))
            elif stat.S_ISDIR(mode) and (store := store_entry(self, uri)):
                yield store
            elif stat.S_ISDIR(mode):
                target = path_to_uri(os.readlink(path))
                why = f"it is now a link to {target}; set `follow_links: true`"
                yield Unlisted(uri, why, is_skipped=True)
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ELOOP, errno.ENOTDIR):
                yield Unlisted(uri, reason(error))
            elif os.path.islink(path):  # If not, it was deleted a moment ago.
                yield Entry(uri, error=f"a dangling link to {path_to_uri(os.readlink(path))}")

    def _uri_of(self, root: str, real_path: str) -> str | None:
        inside = is_within(real_path, root)
        return self._base + path_to_uri(real_path[len(root) :]) if inside else None


def _entry(name: str, found: os.stat_result) -> Entry:
    entry = Entry(name, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
    if not found.st_blocks and found.st_size > _LARGEST_STUB:
        entry.is_offline = True
    return entry


def _pages(names: Iterator[str]) -> Iterator[bytes]:
    # A sample needs only the first pages, and should not wait for all names to be sorted.
    for some in (islice(names, 10 * _PAGE), names):
        yield from reversed(_sorted_pages(some))  # The last part given is listed first.


def _sorted_pages(names: Iterator[str]) -> list[bytes]:
    """Sort names without holding them all. In order, they enter the catalog's index faster."""
    runs = []
    while run := sorted(islice(names, 50 * _PAGE)):
        runs.append(_pack(iter(run)))
    return _pack(heapq.merge(*(chain.from_iterable(map(_unpack, run)) for run in runs)))


def _pack(names: Iterator[str]) -> list[bytes]:
    pages = iter(lambda: "/".join(islice(names, _PAGE)), "")
    return [zlib.compress(os.fsencode(page), 1) for page in pages]


def _unpack(page: bytes) -> list[str]:
    return os.fsdecode(zlib.decompress(page)).split("/")

"""Turns a message into changes by looking at the files, which may have moved on since."""

import errno
import os
import stat
from collections.abc import Iterator, Sequence
from functools import cache
from pathlib import Path
from typing import Any

import attrs

from scanner_core import (
    ZARR_MARKERS,
    Entry,
    Folder,
    Part,
    Removed,
    RoutingStorage,
    ScannerError,
    Storage,
    TransientError,
    Unlisted,
    is_within,
    load_plugin,
    option,
    path_to_uri,
    reason,
    split_uri,
    store_entry,
)
from scanner_rabbitmq.messages import BadMessage, Message

FileSystem = Any
"""The `file_system` input, whose listing and storage this one wraps."""

_ABSENT = (errno.ENOENT, errno.ENOTDIR)


@attrs.frozen
class Root:
    path: Path = option("The folder on this machine.")
    base_uri: str | None = option("The folder's URI in messages, descriptions and outputs.", None)


class NotThere(BadMessage):
    """A file that a message announces is missing."""

    def __init__(self, uri: str) -> None:
        super().__init__(f"{uri} is not there")
        self.uri = uri


class Archive(RoutingStorage):
    """The folders in which messages may name files."""

    def __init__(self, roots: Sequence[Root], follow_links: bool) -> None:
        file_system = load_plugin("input", "scanner-core:file_system")
        trees = [
            file_system(path=root.path, base_uri=root.base_uri, follow_links=follow_links)
            for root in roots
        ]
        self.trees = sorted(trees, key=lambda tree: tree.location(), reverse=True)
        """One that lies inside another comes before it."""
        self.own: list[str] = []
        """The real paths that the run itself writes."""

    def route(self, uri: str) -> tuple[Storage, str]:
        return self.tree_of(uri).storage(), uri

    def check(self) -> None:
        for tree in self.trees:
            if not tree.path.is_dir():
                raise ScannerError(f"the root {tree.path} is not a folder")

    def tree_of(self, uri: str) -> FileSystem:
        for tree in self.trees:
            if is_within(uri, tree.location()):
                return tree
        raise BadMessage(f"{uri} is not under the roots")


class Survey:
    """The changes that one batch of messages stands for."""

    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._real_roots = [os.path.realpath(tree.path) for tree in archive.trees]
        self._real_folder = cache(os.path.realpath)
        self._present: set[str] = set()
        self._folders: dict[str, tuple[bool, Entry | None]] = {}
        self.removals: dict[str, Removed] = {}
        self.entries: dict[str, Entry] = {}

    def add(self, message: Message) -> None:
        """Raise TransientError if the storage is away, and BadMessage if the message is wrong."""
        uri = path_to_uri(message.path)
        tree = self._archive.tree_of(uri)
        self._check_present(tree)
        try:
            is_reached, store = self._look_at(tree, split_uri(uri)[0][:-1])
            if store:  # Any chunks that came before its metadata were taken for assets.
                self._replace(store.name, [store])
            elif is_reached:
                self._add_path(tree, uri, message)
        except (OSError, ScannerError) as error:
            if getattr(error, "errno", None) in (errno.EIO, errno.ESTALE, errno.ETIMEDOUT):
                raise TransientError(reason(error)) from error
            raise BadMessage(reason(error)) from error

    def _check_present(self, tree: FileSystem) -> None:
        if tree.location() not in self._present:
            try:
                with os.scandir(tree.path) as children:
                    if not any(children):
                        raise TransientError(f"the root {tree.path} is empty")
            except OSError as error:
                raise TransientError(reason(error)) from error
            self._present.add(tree.location())

    def _look_at(self, tree: FileSystem, folder: str) -> tuple[bool, Entry | None]:
        """Return whether a scan would enter a folder, and any store that it is part of."""
        if not is_within(folder, tree.location()) or not folder:
            return True, None
        if folder not in self._folders:
            is_reached, store = self._look_at(tree, split_uri(folder)[0][:-1])
            if is_reached and not store:
                path = tree.local_path(folder)
                if folder != tree.location() and os.path.islink(path):
                    self._check_link(path)
                    is_reached = tree.follow_links
                if any(os.path.exists(f"{path}/{name}") for name in ZARR_MARKERS):
                    store = store_entry(tree, folder)
            self._folders[folder] = is_reached, store
        return self._folders[folder]

    def _check_link(self, path: str) -> None:
        real = os.path.realpath(path)
        if not any(is_within(real, root) for root in self._real_roots):
            raise BadMessage(f"{path_to_uri(path)} is a link that leads out of the roots")

    def _add_path(self, tree: FileSystem, uri: str, message: Message) -> None:
        path = tree.local_path(uri)
        try:
            mode = os.lstat(path).st_mode
        except OSError as error:
            if error.errno not in _ABSENT:
                raise
            if not message.is_removal:
                raise NotThere(uri) from error
            self.removals[uri] = Removed(uri)
            self._add_remains_of_store(tree, uri)
            return
        if stat.S_ISLNK(mode):
            self._check_link(path)
        if stat.S_ISREG(mode):  # As nearly all are, so it is spared the calls below.
            folder, name = os.path.split(path)
            is_own = self._is_own(os.path.join(self._real_folder(folder), name))
            self._replace(uri, [] if is_own else [tree.stat(uri)])
        elif not os.path.exists(path):
            self.entries[uri] = Entry(
                uri, error=f"a dangling link to {path_to_uri(os.readlink(path))}"
            )
        elif not os.path.isdir(path):
            is_asset = os.path.isfile(path) and not self._is_own(os.path.realpath(path))
            self._replace(uri, [tree.stat(uri)] if is_asset else [])
        else:
            is_reached, store = self._look_at(tree, uri)
            self._replace(uri, [store] if store else self._below(tree, uri) if is_reached else [])

    def _add_remains_of_store(self, tree: FileSystem, uri: str) -> None:
        """A folder that loses its marker is no longer an asset."""
        folder, name = split_uri(uri)
        if name in ZARR_MARKERS:
            is_there = os.path.isdir(tree.local_path(folder))
            self._replace(folder[:-1], self._below(tree, folder[:-1]) if is_there else [])

    def _replace(self, uri: str, entries: Sequence[Entry]) -> None:
        self.entries |= {entry.name: entry for entry in entries}
        self.removals[uri] = Removed(uri, frozenset(entry.name for entry in entries))

    def _below(self, tree: FileSystem, folder: str) -> list[Entry]:
        inner = attrs.evolve(tree, path=Path(tree.local_path(folder)), base_uri=folder)
        inner.pass_over([Path(each) for each in self._archive.own])
        found = list(_walk(inner))
        for entry in found:
            self._check_link(tree.local_path(entry.name))
        return found

    def _is_own(self, real: str) -> bool:
        return any(is_within(real, each) for each in self._archive.own)


def _walk(tree: FileSystem) -> Iterator[Entry]:
    parts: list[Part | None] = [None]
    while parts:
        for listed in tree.list(parts.pop()):
            if isinstance(listed, Part):
                parts.append(listed)
            elif isinstance(listed, Unlisted) and not listed.is_skipped:
                raise ScannerError(listed.reason)
            elif isinstance(listed, Entry):
                yield listed
            elif isinstance(listed, Folder):
                for entry in listed.entries:
                    entry.name = listed.uri + entry.name
                    yield entry

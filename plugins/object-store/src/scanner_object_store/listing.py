"""Walks a store's folders, many at a time."""

from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import attrs

from scanner_core import (
    ZARR_MARKERS,
    Entry,
    Folder,
    Input,
    Listed,
    Part,
    Unlisted,
    digest,
    path_to_uri,
    reason,
    split_uri,
    store_entry,
    uri_to_path,
)
from scanner_object_store.stores import CONCURRENCY, Page, Store, named

_PAGE = 1000
_HADOOP_MARKER = "_$folder$"


class Visit(NamedTuple):
    """A request that is still to be made."""

    prefix: str
    token: str | None = None
    is_large: bool = False
    """One page cannot hold all that is below it."""


@attrs.frozen
class Walk:
    store: Store
    base: str
    """What stands before a path in its URI."""
    grouped: str | None
    """A folder whose path ends in this is one asset."""
    input: Input
    """Reads the metadata of Zarr stores."""
    threads: ThreadPoolExecutor

    def make(self, visits: Sequence[Visit]) -> Iterator[Listed]:
        """Make some visits at once, and yield the further ones as parts."""
        further: list[Visit] = []
        for found in self.threads.map(self._guarded, visits):
            for each in found:
                if isinstance(each, Visit):
                    further.append(each)
                else:
                    yield each
        for start in range(0, len(further), CONCURRENCY // 2):
            yield Part("", further[start : start + CONCURRENCY // 2])

    def _guarded(self, visit: Visit) -> list[Listed | Visit]:
        try:
            return list(self._visit(visit))
        except Exception as error:
            return [Unlisted(self._uri(split_uri(visit.prefix)[0]), reason(error))]

    def _visit(self, visit: Visit) -> Iterator[Listed | Visit]:
        folder, stem = split_uri(visit.prefix)
        is_start = bool(folder) and not (stem or visit.token)
        may_fit = is_start and not (visit.is_large or self._is_grouped(folder))
        # A tree of many small folders costs one request, where it fits in one reply.
        if may_fit and (objects := self.store.tree(folder)) is not None:
            yield from self._tree(folder, _pages_of(folder, objects))
            return
        page = self.store.page(visit.prefix, visit.token)
        if is_start and (store := self.one_asset(folder, page)):
            yield store
            return
        if is_start and not page.token and len(page.objects) <= 2 * _PAGE:
            yield self._folder(folder, page)
        else:
            yield from (named(each, self._uri(each.name)) for each in _assets(page))
        holds_all = is_start and len(page.folders) == 1 and not (page.objects or page.token)
        yield from (Visit(each, is_large=holds_all) for each in page.folders)
        if page.token:
            yield Visit(visit.prefix, page.token)

    def _tree(self, top: str, pages: dict[str, Page]) -> Iterator[Listed | Visit]:
        waiting = [top]
        while waiting:
            page = pages[folder := waiting.pop()]
            if folder != top and (self._is_grouped(folder) or _has_marker(page)):
                yield Visit(folder, is_large=True)  # Stores take several requests each.
            elif store := self.one_asset(folder, page):
                yield store
            else:
                yield self._folder(folder, page)
                waiting += page.folders

    def _folder(self, folder: str, page: Page) -> Folder:
        entries = [named(each, path_to_uri(each.name[len(folder) :])) for each in _assets(page)]
        return Folder(self._uri(folder), sorted(entries, key=lambda each: each.name))

    def one_asset(self, folder: str, page: Page) -> Entry | None:
        """Return the entry of a folder that is a store, from its first page."""
        uri, objects = self._uri(folder[:-1]), _assets(page)
        # `zarr.json` may come after pages of chunks.
        may_be_zarr = page.token or _has_marker(page)
        if may_be_zarr and (store := store_entry(self.input, uri, self._files_below)):
            return store
        if self._is_grouped(folder) and (objects or page.folders):
            members = self._below(folder) if page.token or page.folders else objects
            # Directory buckets list in no order.
            tag = digest(sorted((each.name, each.size, each.tag) for each in members), [])
            return Entry(uri, tag=tag, is_store=True)
        return None

    def _files_below(self, uri: str) -> Iterator[tuple[str, Entry]]:
        folder = f"{uri_to_path(uri.removeprefix(self.base))}/"
        return ((self._uri(each.name), each) for each in self._below(folder))

    def _below(self, top: str) -> Iterator[Entry]:
        """Yield every object below a folder, from all pages and at any depth."""
        waiting: list[tuple[str, str | None]] = [(top, None)]
        while waiting:
            folder, token = waiting.pop()
            objects = None if token else self.store.tree(folder)
            page = self.store.page(folder, token) if objects is None else Page(objects, [])
            yield from _assets(page)
            waiting += [(each, None) for each in page.folders]
            if page.token:
                waiting.append((folder, page.token))

    def _is_grouped(self, folder: str) -> bool:
        return self.grouped is not None and folder.endswith(self.grouped)

    def _uri(self, path: str) -> str:
        return self.base + path_to_uri(path)


def _pages_of(top: str, objects: Sequence[Entry]) -> dict[str, Page]:
    """Sort a whole tree's objects into what a listing of each folder would return."""
    pages = {top: Page([], [])}
    for entry in objects:
        folder, new = split_uri(entry.name)[0], []
        while folder not in pages:
            new.append(folder)
            folder = split_uri(folder[:-1])[0]
        for child in reversed(new):
            pages[folder].folders.append(child)
            pages[folder := child] = Page([], [])
        pages[folder].objects.append(entry)
    return pages


def _assets(page: Page) -> list[Entry]:
    """Leave out the objects that tools make to stand for folders."""
    folders = set(page.folders)
    return [
        each
        for each in page.objects
        if not each.name.endswith("/")
        and (each.size or not (each.name.endswith(_HADOOP_MARKER) or f"{each.name}/" in folders))
    ]


def _has_marker(page: Page) -> bool:
    return any(each.name.rpartition("/")[2] in ZARR_MARKERS for each in page.objects)

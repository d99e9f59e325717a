"""The `git` input."""

import errno
import os
import re
import shutil
from collections.abc import Iterator, Sequence
from fnmatch import fnmatchcase
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO
from urllib.parse import quote, unquote

import attrs

from scanner_code.programs import missing
from scanner_code.repository import Blob, Repository, git_folder, repository
from scanner_core import (
    Entry,
    Folder,
    Input,
    Listed,
    Part,
    ScannerError,
    Unlisted,
    hookimpl,
    option,
    path_to_uri,
    split_uri,
    uri_to_path,
)

_SCHEME = "git+file://"
_MANY = re.compile(r"[*?[]|\.\.")
"""A pattern or a range. Git allows none of these in the name of a reference."""


@attrs.define
class Git(Input):
    """The files of chosen revisions of a Git repository, with no checkout.

    A URI holds the revision's name, not its commit, so a branch that moves on is an update.
    """

    path: Path = option("A working tree or a bare repository.")
    revisions: list[str] = option(
        "Branches, tags, commits, patterns of tags (`v1.*`, or `*` for all) and ranges (`v1..v2`).",
        ["HEAD"],
    )
    base_uri: str | None = option("What URIs call the repository. Default: git+file://PATH.", None)

    hooks_version = 1
    result_version = 2

    _base: str = attrs.field(init=False)

    def __attrs_post_init__(self) -> None:
        if not shutil.which("git"):
            raise ValueError(str(missing("git", apt="git", brew="git")))
        if not (self.revisions and all(name and name.isprintable() for name in self.revisions)):
            raise ValueError("name at least one revision, each on one line")
        self._base = (self.base_uri or _SCHEME + path_to_uri(str(self.path))).rstrip("/")

    @classmethod
    def claim(cls, location: str) -> dict[str, Any] | None:
        if not location.startswith(_SCHEME):
            return None
        path = uri_to_path(location.removeprefix(_SCHEME))
        # A folder on the way may start with @ too, as npm's scopes do.
        pieces = path.split("/@")
        for count in range(1, len(pieces)):
            if git_folder(Path(top := "/@".join(pieces[:count]))) and not git_folder(Path(path)):
                return {"path": top, "revisions": [unquote(pieces[count].partition("/")[0])]}
        return {"path": path}

    @hookimpl
    def location(self) -> str:
        return f"{self._base}/@{','.join(self.revisions)}"

    @hookimpl
    def roots(self) -> Sequence[str]:
        # Only a root above all revisions still covers one that a pattern no longer matches.
        if any(map(_MANY.search, self.revisions)):
            return [self._base]
        return list(dict.fromkeys(map(self._uri, self.revisions)))

    @hookimpl
    def list(self, part: Part | None) -> Iterator[Listed]:
        if part is None:
            expanded = {given: self._expand(given) for given in self.revisions}
            for given in (given for given, names in expanded.items() if not names):
                yield Unlisted(self._uri(given), f"no revision matches '{given}'")
            names = dict.fromkeys(chain.from_iterable(expanded.values()))
            yield from (Part(f"{self._uri(name)}/") for name in names)
            return
        revision, _ = self._split(part.uri)
        commit = self._repository().commit(revision)
        facets = {"repository": self._base, "revision": path_to_uri(revision)}
        folders: dict[str, list[Entry]] = {}
        for blob in self._repository().blobs(commit):
            folder, name = split_uri(path_to_uri(blob.path))
            folders.setdefault(folder, []).append(_entry(name, blob, facets))
        # The item gets the commit from the topmost files. Were it on all, each commit would
        # change every record.
        shown = [
            f for f, entries in folders.items() if any("/." not in f"/{f}{e.name}" for e in entries)
        ]
        of_top = facets | self._repository().facets(commit)
        for entry in folders[min(shown, key=lambda f: f.count("/"))] if shown else ():
            entry.facets = of_top
        yield from (Folder(part.uri + folder, entries) for folder, entries in folders.items())

    @hookimpl
    def stat(self, uri: str) -> Entry:
        revision, path = self._split(uri)
        if blob := self._repository().find(revision, path):
            return _entry(uri, blob, {"repository": self._base, "revision": path_to_uri(revision)})
        raise FileNotFoundError(errno.ENOENT, "No such file", uri)

    @hookimpl
    def open(self, uri: str, entry: Entry | None) -> BinaryIO:
        return self._repository().open(str((entry and entry.tag) or self.stat(uri).tag))

    def _expand(self, given: str) -> Sequence[str]:
        """Return the revisions that a name, pattern or range stands for."""
        if not _MANY.search(given):
            return [given]
        if ".." in given:
            return self._repository().commits_in(given)
        references = self._repository().references()
        pattern = given if given.startswith("refs/") else f"refs/tags/{given}"
        tags = {name.removeprefix("refs/tags/") for name in references}
        return [
            # To Git, a name that both a tag and a branch have means the tag.
            name if short in tags and not name.startswith("refs/tags/") else short
            for name in references
            if fnmatchcase(name, pattern)
            for short in [re.sub(r"^refs/(tags|heads|remotes)/", "", name)]
        ]

    def _uri(self, revision: str) -> str:
        return f"{self._base}/@{quote(revision, '^', errors='surrogateescape')}"

    def _split(self, uri: str) -> tuple[str, str]:
        """Return a URI's revision, and its path in that."""
        revision, _, path = uri.removeprefix(f"{self._base}/@").partition("/")
        return unquote(revision, errors="surrogateescape"), uri_to_path(path)

    def _repository(self) -> Repository:
        if not (folder := git_folder(self.path)):
            raise ScannerError(f"{self.path} is not the top of a Git repository")
        return repository(folder, os.getpid())


def _entry(name: str, blob: Blob, facets: dict[str, Any]) -> Entry:
    error = "the repository lacks this file's blob" if blob.size is None else None
    return Entry(name, blob.size, None, blob.id, facets, error=error)

"""Reads the hashes that sidecars and manifests state: GNU and BSD listings, and BagIt."""

import os
import posixpath
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple
from urllib.parse import unquote

from scanner_core import ScannerError, StatedHash, Storage, TransientError, path_to_uri

_ALGORITHMS = {32: "md5", 40: "sha1", 56: "sha224", 64: "sha256", 96: "sha384", 128: "sha512"}
_NAMED = "(?:md5|sha(?:1|224|256|384|512))"
_SIDECAR = re.compile(rf"(.+)\.{_NAMED}(?:sums?)?", re.IGNORECASE | re.DOTALL)
_MANIFEST = re.compile(rf"{_NAMED}sums?(?:\.txt)?|(?:tag)?manifest-{_NAMED}\.txt", re.IGNORECASE)
_GNU = re.compile(r"(?P<escaped>\\)?(?P<hex>[0-9a-fA-F]{32,128})(?:[ \t]+\*?(?P<name>.*))?")
_BSD = re.compile(r"(?P<escaped>\\)?[\w-]+ ?\((?P<name>.*)\) ?= ?(?P<hex>[0-9a-fA-F]{32,128})\s*")
_LARGEST = 1 << 30


class _Folder(NamedTuple):
    sidecars: dict[str, list[str]]
    """By the name or stem that they are for."""
    manifests: list[str]
    names: frozenset[str]


def covered_by(folder: str, name: str) -> str | None:
    """Return the prefix of the URIs that a file may state hashes for, or None if it states none."""
    if sidecar := _SIDECAR.fullmatch(name):
        return folder + sidecar[1]
    return folder if _MANIFEST.fullmatch(name) else None


class Manifests:
    """Looks beside an asset, and in each folder above it up to its source's root."""

    def __init__(self, storage: Storage) -> None:
        self._storage = storage
        self._folder = lru_cache(maxsize=256)(self._list)
        self._hashes = lru_cache(maxsize=64)(self._read)

    def __call__(self, uri: str, root: str) -> list[StatedHash]:
        stated = []
        for folder in _folders_above(uri, root):
            found, path = self._folder(folder), uri[len(folder) :]
            if not (found.sidecars or found.manifests):
                continue
            child = path.partition("/")[0]
            for base in dict.fromkeys((child, child.rpartition(".")[0], "/")):
                for name in found.manifests if base == "/" else found.sidecars.get(base, ()):
                    hashes = self._hashes(folder, name)
                    hexdigest = hashes.get(path)
                    if hexdigest is None and base == path and len(hashes) < 2:
                        # The file's own sidecar may give no name, or the path that it once had.
                        hexdigest = next(iter(hashes.values()), "")
                    if hexdigest is not None:
                        algorithm = _ALGORITHMS.get(len(hexdigest), "md5")
                        stated.append(StatedHash(algorithm, hexdigest, name))
        return stated

    def missing(self, folder: str, name: str) -> list[str]:
        """Return the paths below its folder that a file lists, and that do not exist."""
        paths = sorted(self._hashes(folder, name))
        if len(paths) < 2 and name not in self._folder(folder).manifests:
            return []  # A file's own sidecar may give no name, or the path that it once had.
        if paths == ["."] and (sidecar := _SIDECAR.fullmatch(name)):
            paths = [sidecar[1]]
        below = (path for path in paths if path.partition("/")[0] not in ("", ".", ".."))
        return [path for path in below if not self._exists(folder, path)]

    def _exists(self, folder: str, path: str) -> bool:
        child, _, rest = path.partition("/")
        if names := self._folder(folder).names:
            return child in names and (not rest or self._exists(f"{folder}{child}/", rest))
        try:
            self._storage.stat(folder + path)  # The folder is empty, or cannot be listed.
        except (FileNotFoundError, NotADirectoryError):
            return False
        except PermissionError:
            pass  # The run reports that as a failure to list.
        return True

    def _list(self, folder: str) -> _Folder:
        try:
            names = self._storage.members(folder[:-1] or "/")
        except (ScannerError, FileNotFoundError, NotADirectoryError, PermissionError) as error:
            is_denied = isinstance(error.__cause__, PermissionError)
            if isinstance(error, TransientError) and not is_denied:
                raise
            names = ()  # Not every input has folders, or may list those above its files.
        found = _Folder({}, [], frozenset(names))
        sidecars = {name: match[1] for name in names if (match := _SIDECAR.fullmatch(name))}
        others = [name for name in names if name not in sidecars]
        bases = {*others, *(name.rpartition(".")[0] for name in others)}
        found.manifests.extend(filter(_MANIFEST.fullmatch, others))
        for name, base in sidecars.items():
            (found.sidecars.setdefault(base, []) if base in bases else found.manifests).append(name)
        return found

    def _read(self, folder: str, name: str) -> dict[str, str]:
        """Return the hashes in a file, by the path below its folder."""
        try:
            entry = self._storage.stat(folder + name)
        except FileNotFoundError:
            return {}
        if entry.is_offline or (entry.size or 0) > _LARGEST:
            raise ScannerError(f"{folder}{name} is on tape, or larger than {_LARGEST:,} bytes")
        with self._storage.open(folder + name, entry) as file:
            data = file.read()
        # PowerShell writes UTF-16.
        is_wide = data.startswith((b"\xff\xfe", b"\xfe\xff"))
        text = data.decode("utf-16", "replace") if is_wide else os.fsdecode(data)
        return dict(_parse(text.removeprefix("\ufeff"), folder, "manifest-" in name.lower()))


def _folders_above(uri: str, root: str) -> Iterator[str]:
    folder = uri[: uri.rfind("/") + 1]
    yield folder
    if not root:  # A listing has no root, so only the top of a bag is looked for.
        root = folder.partition("/data/")[0]
    while len(folder) > len(root) + 1:
        yield (folder := folder[: folder.rfind("/", 0, -1) + 1])


def _parse(text: str, folder: str, is_bag: bool) -> Iterator[tuple[str, str]]:
    for line in re.split("\r\n|[\r\n]", text):
        found = _GNU.fullmatch(line) or _BSD.fullmatch(line)
        if not found or len(found["hex"]) not in _ALGORITHMS:
            continue
        name = found["name"] or ""
        if found["escaped"]:
            name = re.sub(r"\\(.)", lambda each: {"n": "\n", "r": "\r"}.get(each[1], each[1]), name)
        elif is_bag:  # RFC 8493 encodes these three characters, and no others.
            name = re.sub("(?i)%(?:0A|0D|25)", lambda each: unquote(each[0]), name)
        else:  # GNU escapes a name that has a backslash, so this path was written on Windows.
            name = name.replace("\\", "/")
        yield posixpath.normpath(path_to_uri(name).removeprefix(folder)), found["hex"].lower()

"""One open archive: its members under safe names, and their bytes."""

import errno
import weakref
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from functools import cached_property
from typing import IO

import msgspec

from scanner_core.api.errors import ScannerError, reason
from scanner_core.api.inputs import Entry
from scanner_core.api.uris import path_to_uri, split_uri
from scanner_core.engine.workflow.archive_formats import ConfiguredFormat
from scanner_core.engine.workflow.failures import is_transient
from scanner_core.engine.workflow.spool import Spool
from scanner_core.engine.workflow.step_cache import fit_time

_LONGEST_NAME = 4096
_Index = tuple[dict[str, Entry], dict[str, int]]


class OpenArchive:
    """Its files are closed when the last reference to it goes."""

    def __init__(
        self,
        key: str,
        format: ConfiguredFormat,
        open_file: Callable[[], IO[bytes]],
        check_limits: Callable[[int, int], None],
        spool: Spool,
    ) -> None:
        self.key = key
        """Changes with the archive's URI and fingerprint."""
        self.entries: dict[str, Entry] = {}
        """By path inside the archive. A tag is a checksum, or None."""
        self._offsets: dict[str, int] = {}
        self._openers: dict[str, Callable[[], IO[bytes]]] = {}
        self._open_file = open_file  # For a nested archive, this keeps the outer one open.
        self._copy = spool.acquire(key)
        with ExitStack() as files:
            files.callback(self._copy.close)
            if index := self._copy.index():
                self.entries, self._offsets = msgspec.msgpack.decode(index, type=_Index)
                self._copy.finish(None)
            else:
                try:
                    self._read(format, files.enter_context(open_file()), check_limits, spool)
                except Exception as error:
                    self._copy.discard()
                    if isinstance(error, ScannerError) or is_transient(error):
                        raise
                    why = f"it is damaged, or not in the format '{format.name}': {reason(error)}"
                    raise ScannerError(why) from error
                index = msgspec.msgpack.encode((self.entries, self._offsets))
                self._copy.finish(None if self._openers else index)
            weakref.finalize(self, files.pop_all().close)

    @cached_property
    def folders(self) -> dict[str, set[str]]:
        """The names directly inside each folder, by its path with a closing slash, or ""."""
        folders: dict[str, set[str]] = {}
        for path in self.entries:
            while path:
                folder, name = split_uri(path)
                path = "" if folder in folders else folder[:-1]
                folders.setdefault(folder, set()).add(name)
        return folders

    def open(self, path: str) -> IO[bytes]:
        if path in self._offsets:
            return self._copy.open(self._offsets[path], self.entries[path].size or 0)
        if path in self._openers:
            return self._openers[path]()
        raise FileNotFoundError(errno.ENOENT, "No such file in the archive", path)

    def _read(
        self,
        format: ConfiguredFormat,
        file: IO[bytes],
        check_limits: Callable[[int, int], None],
        spool: Spool,
    ) -> None:
        total, latest, repeats = 0, dict[str, str](), Counter[str]()
        for entry, content in format.plugin.members(file):
            spool.on_progress()
            path = wanted = safe_path(entry.name)
            while path in self.entries:
                repeats[wanted] += 1
                path = _numbered(wanted, repeats[wanted] + 1)
            linked = latest.get(safe_path(content)) if isinstance(content, str) else None
            if linked:
                entry.size, entry.tag = self.entries[linked].size, self.entries[linked].tag
            total += max(entry.size or 0, 0)
            check_limits(len(self.entries) + 1, total)
            if linked in self._offsets:
                self._offsets[path] = self._offsets[linked]
            elif linked in self._openers:
                self._openers[path] = self._openers[linked]
            elif isinstance(content, str):
                entry.error = f"a link to {safe_path(content)}, which the archive lacks"
            elif callable(content):
                self._openers[path] = content
            else:
                self._offsets[path], entry.tag = self._copy.append(content, entry.size or 0)
            entry.name = latest[wanted] = path
            self.entries[path] = fit_time(entry)


def safe_path(name: str) -> str:
    """Return a path that stays below its archive's URI, and cannot pass for a nested one."""
    if len(name) > _LONGEST_NAME:
        raise ScannerError(f"a member's name is longer than {_LONGEST_NAME:,} characters")
    parts = ["%2E%2E" if part == ".." else part for part in path_to_uri(name).split("/")]
    path = "/".join(part for part in parts if part not in ("", "."))
    return path.replace("!/", "%21/") or "unnamed"


def _numbered(path: str, number: int) -> str:
    """Put a number before the suffixes, by which readers are chosen."""
    folder, name = split_uri(path)
    stem, dot, suffixes = name[1:].partition(".")
    return f"{folder}{name[0]}{stem}~{number}{dot}{suffixes}"

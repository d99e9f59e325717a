"""Where a search index is kept, and how damage to it is noticed.

SQLite does not notice a zeroed block inside a value, and reading the whole file would cost more
than the search. So every write is made under a lock, and the lock file records the size and times
that it left. An index that differs from this record was changed by something else, or by a search
that was killed, and is deleted.
"""

import fcntl
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from scanner_core import Catalog, ScannerError, digest


class IndexFile:
    """The index beside the first catalog, or in the cache of a user who cannot write there."""

    def __init__(self, catalogs: Sequence[Catalog], name: str) -> None:
        catalog, self._catalogs = catalogs[0], catalogs
        if len(catalogs) > 1:
            name += "-" + digest([os.fsencode(each.path.resolve()) for each in catalogs])
        cache = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"), "scanner")
        folders = catalog.side_folder, cache / digest(os.fsencode(catalog.path.resolve()))
        for folder in folders:
            self.path = folder / f"{name}.db"
            self._lock = self.path.with_suffix(".lock")
            with suppress(OSError):
                folder.mkdir(parents=True, exist_ok=True)
                self._lock.open("a").close()
                is_writable = os.access(self.path, os.W_OK) or not self.path.exists()
                if is_writable and os.access(folder, os.W_OK):
                    return
        raise ScannerError(
            f"cannot write a search index in {folders[0]} or {cache}. "
            "Set XDG_CACHE_HOME to a folder that you can write."
        )

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Hold the lock under which connections are opened, written to and closed."""
        with self._lock.open("a+b") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            lock.seek(0)
            if (recorded := lock.read()) != self._state():
                self.discard()
            try:
                yield
            finally:
                if recorded != self._state():
                    # With an old time on the file, a write within this clock tick shows too.
                    with suppress(PermissionError):
                        status = self.path.stat()
                        os.utime(self.path, (status.st_atime, status.st_mtime - 2))
                    lock.truncate(0)
                    lock.write(self._state())

    def discard(self) -> None:
        """Replace the index with an empty file. Searches that are under way keep the old one."""
        for suffix in ("", "-wal", "-shm"):
            Path(f"{self.path}{suffix}").unlink(missing_ok=True)
        # The index holds what the catalogs do, so no more people may read it.
        first, *others = self._catalogs
        self.path.touch(0o600 if others else first.path.stat().st_mode & 0o666 | 0o600)

    def _state(self) -> bytes:
        state = []
        for suffix in ("", "-wal"):
            with suppress(FileNotFoundError):
                status = os.stat(f"{self.path}{suffix}")
                if status.st_size or not suffix:
                    state.append((suffix, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
        return repr(state).encode()

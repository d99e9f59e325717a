"""Copies of a source's raw data, named by their SHA-256."""

import hashlib
import os
import tempfile
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

import attrs
import msgspec

from scanner_core.api.asset import Asset
from scanner_core.api.files import replacing

_ABANDONED_AFTER = 86_400
_LIMITS = "limits.json"


@attrs.frozen
class Retention:
    folder: Path
    days: float | None
    max_size: int | None

    def keep(self, asset: Asset) -> str:
        """Copy an asset, and return the copy's name, or "" for one that cannot be kept."""
        if asset.is_store or (self.max_size is not None and (asset.size or 0) > self.max_size):
            return ""
        # Whoever can read the catalog may have no right to the files.
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        handle, partial = tempfile.mkstemp(dir=self.folder, prefix=".")
        try:
            hasher = hashlib.sha256()
            with open(handle, "wb") as copy, asset.open() as source:
                while block := source.read(1 << 20):
                    hasher.update(block)
                    copy.write(block)
                copy.flush()
                os.fsync(handle)
            target = self._path(hasher.hexdigest())
            target.parent.mkdir(exist_ok=True)
            os.replace(partial, target)
        finally:
            Path(partial).unlink(missing_ok=True)
        return target.name

    def find(self, name: str) -> str | None:
        """Look among the copies of every source, since a move gives a source a new folder."""
        if name and self._path(name).exists():
            return str(self._path(name))
        return (
            next(map(str, self.folder.parent.glob(f"*/{name[:2]}/{name}")), None) if name else None
        )

    def prune(self) -> None:
        """Remove copies past their days, then the oldest until the rest fit."""
        if not self.folder.exists():
            return
        limits = msgspec.json.encode([self.days, self.max_size])
        if not (path := self.folder / _LIMITS).exists() or path.read_bytes() != limits:
            with replacing(path) as file:
                file.write(limits)
        now, copies = time.time(), []
        for path in (*self.folder.glob("??/*"), *self.folder.glob(".*")):
            with suppress(FileNotFoundError):  # Another run may be pruning too.
                status = path.stat()
                if path.parent != self.folder:
                    copies.append((status.st_mtime, status.st_size, str(path)))
                elif now - status.st_mtime > _ABANDONED_AFTER:
                    path.unlink()
        total = sum(size for _, size, _ in copies)
        for made, size, name in sorted(copies):
            too_old = self.days is not None and now - made > self.days * 86_400
            if too_old or (self.max_size is not None and total > self.max_size):
                Path(name).unlink(missing_ok=True)
                total -= size

    def _path(self, name: str) -> Path:
        return self.folder / name[:2] / name


def prune_all(folder: Path, current: Iterable[Retention]) -> None:
    """Prune every source's copies. A source that no longer retains keeps its last limits."""
    last = {
        path.parent: Retention(path.parent, *msgspec.json.decode(path.read_bytes()))
        for path in folder.glob(f"*/{_LIMITS}")
    }
    for retention in (last | {each.folder: each for each in current}).values():
        retention.prune()

"""Keeps the workers' folds until the next publishing, which in a long run may be minutes away."""

import sqlite3
import weakref
from collections.abc import Collection, Mapping
from functools import cached_property

import msgspec

from scanner_core.engine.catalog.database import EACH, each
from scanner_core.engine.workflow.prefolding import Prefold

_MOST_IN_MEMORY = 20_000
_decode = msgspec.msgpack.Decoder(Prefold).decode


class PrefoldStore:
    def __init__(self) -> None:
        self._in_memory: dict[str, Prefold] = {}
        self._is_on_disk = False

    def add(self, prefolds: Mapping[str, Prefold]) -> None:
        if len(self._in_memory) < _MOST_IN_MEMORY:
            self._in_memory.update(prefolds)
            return
        self._is_on_disk = True
        rows = ((group, msgspec.msgpack.encode(fold)) for group, fold in prefolds.items())
        self._disk.executemany("REPLACE INTO folds (grp, fold) VALUES (?, ?)", rows)

    def find(self, groups: Collection[str]) -> dict[str, Prefold]:
        found = {group: self._in_memory[group] for group in groups if group in self._in_memory}
        if self._is_on_disk:
            rows = self._disk.execute(f"SELECT * FROM folds WHERE grp IN {EACH}", (each(groups),))
            found |= {group: _decode(fold) for group, fold in rows}
        return found

    def clear(self) -> None:
        self._in_memory.clear()
        if self._is_on_disk:
            self._disk.execute("DELETE FROM folds")
            self._is_on_disk = False

    @cached_property
    def _disk(self) -> sqlite3.Connection:
        temporary = sqlite3.connect("", check_same_thread=False)
        weakref.finalize(self, temporary.close)
        temporary.executescript(
            "PRAGMA journal_mode = OFF; CREATE TABLE folds (grp TEXT UNIQUE, fold BLOB)"
        )
        return temporary

"""Sets of numbers that many rows share, each stored once."""

from collections.abc import Callable, Collection, Iterable
from typing import TYPE_CHECKING, Literal

import msgspec

if TYPE_CHECKING:
    from scanner_core.engine.catalog.database import Database


class NumberSets:
    """A stored set never changes, so it is cached."""

    def __init__(self, db: "Database", kind: Literal["sources", "audience"]) -> None:
        self._db, self._kind = db, kind
        self._members: dict[int, frozenset[int]] = {}
        self._numbers: dict[frozenset[int], int] = {}

    def __getitem__(self, number: int) -> frozenset[int]:
        if number not in self._members:
            self._load()
        return self._members[number]

    def number(self, members: Iterable[int]) -> int:
        """Return a set's number, storing the set if it is new. Needs a transaction."""
        if (wanted := frozenset(members)) not in self._numbers:
            self._db.execute(
                "INSERT OR IGNORE INTO number_sets (kind, members) VALUES (?, ?)",
                (self._kind, msgspec.json.encode(sorted(wanted)).decode()),
            )
            self._load()
        return self._numbers[wanted]

    def where(self, test: Callable[[frozenset[int]], object]) -> set[int]:
        self._load()
        return {number for number, members in self._members.items() if test(members)}

    def meeting(self, members: Collection[int]) -> set[int]:
        """Return the numbers of the sets that have any of these members."""
        return self.where(frozenset(members).intersection)

    def forget(self) -> None:
        """Call it after a rollback."""
        self._members.clear()
        self._numbers.clear()

    def _load(self) -> None:
        for number, text in self._db.execute(
            "SELECT number, members FROM number_sets WHERE number > ? AND +kind = ?",
            (next(reversed(self._members), 0), self._kind),
        ):
            members = self._members[number] = frozenset(msgspec.json.decode(text))
            self._numbers[members] = number

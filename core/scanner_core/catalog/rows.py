"""An asset as the catalog stores it, and the part of a catalog that a source covers."""

from collections.abc import Sequence
from typing import Any, Final, NamedTuple

import msgspec

from scanner_core.values.uris import split_uri
from scanner_core.workflow.asset import Failure

LIVE = "a.seq NOT IN retired"
"""What writers see of `assets a`."""
PUBLISHED = "a.seq <= (SELECT published FROM meta) AND a.id != ''"
"""What readers see of `assets a`."""


class State:
    """Any state but SETTLED has the asset looked at again by every run."""

    SETTLED: Final = 0
    VOLATILE: Final = 1
    """It depends on a file whose changes the listing does not show."""
    FAILED: Final = 2
    STALE: Final = 3
    """Its last good record, kept through a passing fault."""


class Row(msgspec.Struct, array_like=True, omit_defaults=True, gc=False):
    """What a worker made of one asset. A hidden one has no id."""

    folder: str
    name: str
    plan: int
    entry: bytes
    id: str = ""
    item: str = ""
    group: str = ""
    body: bytes = b""
    saved: bytes = b""
    state: int = State.SETTLED
    remarks: str = ""
    companion: str = ""
    opened: bool = False
    failures: tuple[Failure, ...] = ()
    read_less: bool = False
    """Something that an earlier run read from the asset is missing now."""


class Stored(NamedTuple):
    """The live version of an asset."""

    name: str
    seq: int
    born: int
    listing: int
    plan: int
    state: int
    companion: str
    id: str
    item: str
    grp: str
    entry: bytes
    body: bytes
    saved: bytes

    def is_better_than(self, row: Row) -> bool:
        """Tell whether this record should outlast an attempt that failed."""
        was_good = bool(self.id) and (self.state != State.FAILED or row.read_less)
        return any(each.is_unserved or (each.is_passing and was_good) for each in row.failures)


STORED = ", ".join(f"a.{column}" for column in Stored._fields)


class Scope(NamedTuple):
    """The assets at or below some roots, and those that some listings gave."""

    roots: Sequence[str] = ()
    listings: Sequence[int] = ()

    def sql(self) -> tuple[str, list[Any]]:
        """Give a condition on `assets a`, and its parameters."""
        terms, parameters = [], list[Any]()
        for root in self.roots:
            terms += [
                "a.folder IN (SELECT id FROM folders WHERE uri >= ? AND uri < ?)",
                "(a.folder = (SELECT id FROM folders WHERE uri = ?) AND a.name = ?)",
            ]
            parameters += [*below(root), *split_uri(root)]
        if listings := ", ".join(str(int(key)) for key in self.listings if key):
            terms.append(f"(a.listing IN ({listings}) AND a.listing != 0)")
        return _any_of(terms), parameters


def below(root: str) -> tuple[str, str]:
    """Give the range of the URIs below a root: `0` is the character after `/`."""
    return f"{root}/", f"{root}0"


def _any_of(terms: Sequence[str]) -> str:
    """Join as a balanced tree, since SQLite limits the depth of an expression."""
    if len(terms) < 2:
        return terms[0] if terms else "0"
    half = len(terms) // 2
    return f"({_any_of(terms[:half])} OR {_any_of(terms[half:])})"

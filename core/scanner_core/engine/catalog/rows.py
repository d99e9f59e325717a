"""An asset as a worker sends it and as the catalog stores it."""

from collections.abc import Collection, Sequence
from typing import Any, Final, NamedTuple

import msgspec

from scanner_core.api.ids import number_for
from scanner_core.api.inputs import Entry
from scanner_core.api.uris import split_uri
from scanner_core.engine.catalog.compression import NO_DICTIONARY, Decompressor, compress
from scanner_core.engine.workflow.failures import Failure

LIVE = "a.seq NOT IN retired"
"""What writers see of `assets a`."""
PUBLISHED = "+a.seq <= (SELECT published FROM meta) AND a.item != 0"
"""What readers see of `assets a`."""
COLLECTION = "(SELECT collection FROM items WHERE number = a.item)"
"""Where `assets a` is published. For a sidecar, that may not be its plan's collection."""
WITH_FOLDER = "assets a JOIN folders f ON f.id = a.folder"

_encode = msgspec.msgpack.Encoder().encode
_decode_entry = msgspec.msgpack.Decoder(Entry).decode
_NAME_ONLY = _encode(Entry(""))


class State:
    """Every run looks again at an asset in any state but SETTLED."""

    SETTLED: Final = 0
    VOLATILE: Final = 1
    """It depends on something whose changes the listing does not show."""
    FAILED: Final = 2
    STALE: Final = 3
    """Its last good record, kept through a transient error."""
    MOVED: Final = -1
    """Its step cache still holds if the file has the same size and mtime."""


class AssetRow(msgspec.Struct, array_like=True, gc=False):
    """What a worker made of one asset."""

    folder: str
    name: str
    plan: int
    rules: int
    """The key of all the plans that the asset could have had."""
    entry: bytes
    item: str = ""
    """Empty if the asset is hidden."""
    group: str = ""
    """Empty if it is the item's id."""
    role: int = 0
    dictionary: int = NO_DICTIONARY
    data: bytes = b""
    state: int = State.SETTLED
    findings: bytes = b""
    content: str = ""
    opened: bool = False
    failures: tuple[Failure, ...] = ()
    has_lost_results: bool = False
    """Something that an earlier run read from the asset is missing now."""
    is_broken: bool = False
    """Its input listed it with an error."""

    @property
    def uri(self) -> str:
        return self.folder + self.name

    def standalone(self, decompressor: Decompressor) -> "AssetRow":
        """Return a copy that needs no dictionary, for keeping outside the table of assets."""
        data = compress(decompressor.text(self.dictionary, self.data))
        return msgspec.structs.replace(self, dictionary=NO_DICTIONARY, data=data)


class StoredAsset(NamedTuple):
    """The live version of an asset."""

    name: str
    seq: int
    born: int
    source: int
    sources: int
    plan: int
    rules: int
    state: int
    role: int
    item: int
    findings: int
    content: str
    entry: bytes
    dictionary: int
    data: bytes

    @property
    def is_shown(self) -> bool:
        """Its workflow shows it. A sidecar of hidden data is still in no item."""
        return bool(self.item) or self.role < 0

    def is_better_than(self, row: AssetRow) -> bool:
        """Return whether this record should outlast an attempt that failed."""
        was_good = bool(self.item) and (self.state != State.FAILED or row.has_lost_results)
        return any(
            each.kind in ("no_bytes", "broken_plugin") or (each.kind == "transient" and was_good)
            for each in row.failures
        )


STORED = ", ".join(f"a.{column}" for column in StoredAsset._fields)


def pack_entry(entry: Entry) -> bytes:
    name, entry.name = entry.name, ""
    packed = _encode(entry)
    entry.name = name
    return b"" if packed == _NAME_ONLY else packed


def unpack_entry(name: str, packed: bytes) -> Entry:
    entry = _decode_entry(packed or _NAME_ONLY)
    entry.name = name
    return entry


def identity_of(entry: Entry) -> int:
    """Return a number that a file keeps when it is renamed, or 0 if many would share it."""
    return number_for(entry.size, entry.modified_ns) if entry.size and entry.modified_ns else 0


class Selection(NamedTuple):
    """The assets at or below some roots, and those with some source sets."""

    roots: Sequence[str] = ()
    source_sets: Collection[int] = ()

    def sql(self) -> tuple[str, list[Any]]:
        """Return a condition on `assets a`, and its parameters."""
        terms, parameters = [], list[Any]()
        for root in self.roots:
            terms += [
                "a.folder IN (SELECT id FROM folders WHERE uri >= ? AND uri < ?)",
                "(a.folder = (SELECT id FROM folders WHERE uri = ?) AND a.name = ?)",
            ]
            parameters += [*below(root), *split_uri(root)]
        if self.source_sets:
            terms.append(f"a.sources IN {numbers(self.source_sets)}")
        return _any_of(terms), parameters


def numbers(values: Collection[int]) -> str:
    """Return a list for `IN`. With an empty one SQLite could use no index, and no row has 0."""
    return f"({', '.join(map(str, sorted(map(int, values or [0]))))})"


def below(root: str) -> tuple[str, str]:
    """Return the range of the URIs below a root: `0` is the character after `/`."""
    return f"{root}/", f"{root}0"


def _any_of(terms: Sequence[str]) -> str:
    """Join as a balanced tree, since SQLite limits the depth of an expression."""
    if len(terms) < 2:
        return terms[0] if terms else "0"
    half = len(terms) // 2
    return f"({_any_of(terms[:half])} OR {_any_of(terms[half:])})"

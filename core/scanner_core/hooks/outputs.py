"""Outputs write and delete batches of records."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Literal, Protocol

import msgspec

from scanner_core.hooks.aggregators import Body
from scanner_core.hooks.plugin import Plugin, hookspec

Namespace = Literal["assets", "items", "collections"]
NAMESPACES: tuple[Namespace, ...] = ("collections", "items", "assets")


class Record(msgspec.Struct, gc=False):
    """An id and a body. The body stays encoded until it is asked for."""

    id: str
    json: bytes

    @property
    def body(self) -> Body:
        body: Body = msgspec.json.decode(self.json)
        return body

    def line(self) -> bytes:
        """Give the record as a line of JSON."""
        return b'{"id":%b,"body":%b}\n' % (msgspec.json.encode(self.id), self.json)


class Batch(msgspec.Struct):
    """Records of one namespace, all to be written or all to be deleted."""

    namespace: Namespace
    records: list[Record]
    deleted: bool = False
    """The bodies of deleted records hold only `collection_id`, where the record had one."""
    positions: Sequence[int] = ()
    """Each record's place in the change log, for the feed's own use."""


class Feed(Protocol):
    """One steady view of the records, as one output has still to get them."""

    namespaces: Sequence[Namespace]
    columns: Sequence[str] | None
    """Where the bodies are a pipeline's plain rows, their names in order. None for records."""
    catalog_id: str
    """Marks what this catalog wrote at a destination."""
    take_over: bool
    """The user allows overwriting what another catalog wrote."""
    state: str
    """The output's own note on the destination, kept from one delivery to the next.

    It is saved with each confirmation, and is empty where nothing can be assumed.
    """

    def has_changes(self) -> bool:
        """Tell whether `changes` would give anything."""

    def changes(self) -> Iterator[Batch]:
        """Give what is not confirmed: deletions, then collections, items and assets."""

    def confirm(self, batch: Batch, refused: Mapping[str, str] | None = None) -> None:
        """Say, in order, that a batch has arrived, but for the ids refused with a reason."""

    def restart(self) -> None:
        """Say that the destination has lost its records, so that `changes` gives them all."""

    def records(self, namespace: Namespace) -> Iterator[Batch]:
        """Give every record, changed or not: assets by location, the others by id."""

    def assets_of(self, item_id: str) -> Iterator[Record]:
        """Give an item's assets. An item counts as changed whenever one of them is."""

    def items_of(self, collection_id: str) -> Iterator[Record]:
        """Give a collection's items."""

    def get(self, namespace: Literal["items", "collections"], id: str) -> Record | None:
        """Give one item or collection."""


class Output(Plugin, ABC):
    """Writes and deletes batches of records."""

    stores: ClassVar[bool] = True
    """If not, it has no position, and `changes` gives all records in the run's scope."""

    namespaces: ClassVar[tuple[Namespace, ...]] = NAMESPACES
    """What it can take, and gets when the config names no namespace."""

    @hookspec
    @abstractmethod
    def destination(self) -> str:
        """Say where records go, without credentials. The catalog knows the output by this."""

    @hookspec
    @abstractmethod
    def write(self, feed: Feed) -> None:
        """Bring the destination up to date. Returning confirms everything; raising, no more."""

    @hookspec
    def paths(self) -> Sequence[Path]:
        """Give the local files and folders that it writes, which a scan passes over."""
        return ()

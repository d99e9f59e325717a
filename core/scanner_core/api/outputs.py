"""Outputs write and delete batches of records."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import ClassVar, Literal, Protocol

import msgspec

from scanner_core.api.asset import Body
from scanner_core.api.plugin import Plugin, hookspec

Namespace = Literal["assets", "items", "collections"]
"""The kind of a record: `assets`, `items` or `collections`."""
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
        """Return the record as a line of JSON."""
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
    """One consistent view of the records in an output's scope, and of their changes."""

    namespaces: Sequence[Namespace]
    columns: Sequence[str] | None
    """Where the bodies are a pipeline's plain rows, their names in order. None for records."""
    catalog_id: str
    """Marks what this catalog wrote at a destination."""
    take_over: bool
    """The user allows overwriting what another catalog wrote."""
    is_complete: bool
    """What this catalog wrote earlier and the feed lacks is surplus. False in a pipeline."""
    state: str
    """The output's own state of the destination, kept from one delivery to the next.

    It is saved with each confirmation. It is empty when nothing can be assumed: at first, after
    a change of options, and with `--resend`.
    """

    def has_changes(self) -> bool:
        """Return whether `changes` would yield anything."""

    def changes(self) -> Iterator[Batch]:
        """Yield what is not confirmed: deletions, then collections, items and assets."""

    def confirm(self, batch: Batch, refused: Mapping[str, str] | None = None) -> None:
        """Confirm, in order, that a batch has arrived, except for the ids refused with a reason."""

    def restart(self) -> None:
        """Report that the destination has lost its records, so that `changes` yields them all."""

    def records(self, namespace: Namespace) -> Iterator[Batch]:
        """Yield every record, changed or not: assets by location, the others by id."""

    def assets_of(self, item_id: str) -> Iterator[Record]:
        """Yield an item's assets. An item counts as changed whenever one of them is."""

    def items_of(self, collection_id: str) -> Iterator[Record]:
        """Yield a collection's items."""

    def get(self, namespace: Literal["items", "collections"], id: str) -> Record | None:
        """Return one item or collection."""

    def attachment(self, sha1: str, name: str) -> bytes | None:
        """Return what an indexer attached to the content with this SHA-1."""


class Output(Plugin, ABC):
    """Writes and deletes batches of records."""

    stores: ClassVar[bool] = True
    """If not, it has no position, and `changes` yields all records in the run's scope."""

    namespaces: ClassVar[tuple[Namespace, ...]] = NAMESPACES
    """What it can take, and gets when the config names no namespace."""

    @hookspec
    @abstractmethod
    def destination(self) -> str:
        """Return where records go, without credentials. It identifies the output in the catalog."""

    @hookspec
    @abstractmethod
    def write(self, feed: Feed) -> None:
        """Bring the destination up to date. A normal return confirms every change."""

    @hookspec
    def paths(self) -> Sequence[Path]:
        """Return the local files and folders that it writes.

        A scan skips them. A run is refused if one is a file that Scanner did not write there.
        """
        return ()

    @hookspec
    def wrote(self, file: Path) -> bool | None:
        """Return whether a file inside one of its folders is its own, or None if that is unknown.

        Called when the folder is inside a scanned tree, where other files would be skipped.
        """
        return None

"""The messages between the coordinator and the workers."""

from typing import Any

import msgspec

from scanner_core.api.inputs import Entry, Part, Unlisted
from scanner_core.engine.catalog.rows import AssetRow
from scanner_core.engine.workflow.failures import Failure
from scanner_core.engine.workflow.indexing import IndexResult
from scanner_core.engine.workflow.prefolding import Prefold
from scanner_core.engine.workflow.processing import Mode


class ListTask(msgspec.Struct, tag=True, array_like=True):
    source: int
    """Its index in the config."""
    source_number: int
    """Its number in the catalog."""
    parts: list[Part | None]
    descend: bool = True
    """Continue into the parts that are found, while the result is small."""
    crashes: int = 0
    are_archives: bool = False
    """The parts are archives, whose members are to be listed."""


class Page(msgspec.Struct, array_like=True, gc=False):
    """A listed folder. Its entries stay packed unless its digest has changed."""

    folder: str
    digest: bytes
    count: int
    entries: bytes


class Listing(msgspec.Struct, tag=True, array_like=True):
    pages: list[Page] = []
    entries: dict[str, list[Entry]] = {}
    """Those that were listed one by one, by folder."""
    undecided: list[tuple[str, Entry, Failure]] = []
    """Those on which a filter failed, after their folders."""
    parts: list[Part] = []
    unlisted: list[Unlisted] = []
    mounts: list[str] = []
    found: int = 0
    """The number of entries before filters."""
    is_slow: bool = False
    """The worker has turned to threads, and so needs many parts at a time."""
    has_plain_name: bool = False
    """Some entry is neither a dot-file nor in a dot-folder."""
    archives: list[tuple[str, Entry]] = []
    """The entries that `expand` applies to, after their URIs."""
    expanded: list[bytes] = []
    """For each archive of the task, its `ArchiveResult`."""


class AssetJob(msgspec.Struct, array_like=True, gc=False):
    """One asset to process."""

    folder: str
    entry: Entry
    cache: bytes = b""
    was_moved: bool = False
    blocked: dict[int, Failure] | None = None
    """The steps that crashed a worker or timed out, by number."""
    crashes: int = 0
    sha1: str = ""
    """Set for the second trip to a worker, which brings the cached facts of this content."""
    wants_attachments: bool = False
    opened: bool = False
    earlier_failures: dict[str, str] | None = None
    """For a rerun without the bytes: why steps failed when they last had them."""
    number: int = 0
    """Its place, where results must keep their order."""


class WorkTask(msgspec.Struct, tag=True, array_like=True):
    source: int
    mode: Mode
    jobs: list[AssetJob]
    facts: list[IndexResult] | None = None


class Work(msgspec.Struct, tag=True, array_like=True):
    """The result of a `WorkTask`."""

    rows: list[AssetRow] = []
    dictionaries: dict[int, bytes] = {}
    plans: dict[int, bytes] = {}
    prefolds: dict[str, Prefold] = {}
    values: list[tuple[int, Any]] = []
    """Instead of rows, in the modes `trace` and `rows`: each job's number and result."""
    hashed: list[AssetJob] = []
    """To be sent again with their facts."""
    facts: list[IndexResult] = []
    indexed: list[str] = []
    left: int = 0
    """The number of jobs at the end that there was no time for."""
    retained: int = 0
    """The bytes that were copied."""
    expired: int = 0
    """The assets that were served from a result of an older version."""


encode = msgspec.msgpack.Encoder().encode
decode_task: Any = msgspec.msgpack.Decoder(ListTask | WorkTask).decode
decode_result: Any = msgspec.msgpack.Decoder(Listing | Work).decode
decode_entries = msgspec.msgpack.Decoder(list[Entry]).decode

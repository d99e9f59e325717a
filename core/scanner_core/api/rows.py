"""What passes from step to step: flat rows, a batch at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, Literal, Protocol, TypeVar

import msgspec

from scanner_core.api.asset import Body
from scanner_core.api.errors import ScannerError, nearest, reason
from scanner_core.api.inputs import Lister
from scanner_core.api.outputs import Namespace, Record

T = TypeVar("T")
Row = dict[str, Any]
"""JSON values by column name."""

BATCH = 1000
RECORD_FIELDS = frozenset(
    "location filename extension size modified_time categories "  # noqa: SIM905
    "item_id collection_id asset_count bbox geometry".split()
)
FACET_PREFIX = "properties."


def to_row(id: str, body: Body) -> Row:
    """Put a record's facets beside its fields. One with a field's name is `properties.NAME`."""
    row: Row = dict(body)
    if row.pop("type", None) == "collection":
        return {"collection_id": id} | row
    facets: Row = row.pop("properties", {})
    if not RECORD_FIELDS.isdisjoint(facets):
        facets = {
            FACET_PREFIX * (name in RECORD_FIELDS) + name: value for name, value in facets.items()
        }
    return row | facets


class StepError(ScannerError):
    """A failure that already names its step."""


@contextmanager
def blaming(step: str) -> Iterator[None]:
    """Name the step in a failure, unless the failure comes from a step that it reads."""
    try:
        yield
    except (StepError, BrokenPipeError):
        raise
    except (Exception, SystemExit) as error:
        if not step:
            raise
        raise StepError(f"{step}: {reason(error)}") from error


def batched(values: Iterable[T], size: int = BATCH) -> Iterator[list[T]]:
    """Yield lists of up to `size` values."""
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def check_columns(
    names: Iterable[str], known: Collection[str], of: str = "the rows", advice: str = ""
) -> None:
    """Raise ScannerError for a name that is not a column."""
    for name in names:
        if name not in known:
            alike = [each for each in known if each.lower() == name.lower()]
            guess = f"Did you mean '{alike[0]}'?" if alike else nearest(name, known)
            raise ScannerError(f"there is no column '{name}' in {of}. {guess} {advice}".strip())


class Origin(Protocol):
    """Where records came from, as a catalog is."""

    def assets_of(self, item_id: str) -> Iterator[Record]: ...

    def get(self, namespace: Literal["items", "collections"], id: str) -> Record | None: ...


class Rows(ABC):
    """Rows that are made when they are read. A subclass may filter and select faster."""

    columns: Sequence[str] | None = None
    """Every name that a row may have, where that is known."""
    count: int | None = None
    """Known once the rows are kept."""
    namespace: Namespace | None = None
    """Set while each row stands for one asset, item or collection."""
    origin: Origin | None = None
    input: Lister | None = None
    """The input whose storage opens a row's `location`."""
    step: str = ""

    @abstractmethod
    def make(self) -> Iterable[list[Row]]:
        """Return batches of new rows with JSON values, which the caller may change."""

    def batches(self) -> Iterator[list[Row]]:
        """Yield the rows in lists. Iterating over the object yields them one by one."""
        with blaming(self.step):
            yield from self.make()

    def __iter__(self) -> Iterator[Row]:
        return chain.from_iterable(self.batches())

    def save(self, folder: Path) -> "Rows":
        """Write the rows into an empty folder, and return them from there."""
        return Spool.write(self, folder)

    def keep(self, folder: Path) -> "Rows":
        """Return counted rows that can be read again and again in this run."""
        return self.save(folder)

    def where(self, test: Callable[[Row], object]) -> "Rows":
        """Return the rows that pass a test."""
        return Stream(lambda: (list(filter(test, batch)) for batch in self.batches()), self.columns)

    def select(self, names: Mapping[str, str]) -> "Rows":
        """Return rows with these new names, each for an old one."""
        pairs = names.items()
        return Stream(
            lambda: ([{new: r.get(old) for new, old in pairs} for r in b] for b in self.batches()),
            list(names),
        )

    def needing(self, names: Sequence[str], advice: str = "") -> "Rows":
        """Return the same rows, but fail if there are some and none has one of these columns."""
        if self.columns is None:
            return Stream(lambda: watched(self.batches(), names, advice, lambda row: row))
        # Rows that come from an empty job have lost their columns.
        if not set(names) <= set(self.columns) and any(self.batches()):
            check_columns(names, self.columns, advice=advice)
        return self


def watched(
    batches: Iterable[list[T]], names: Sequence[str], advice: str, row: Callable[[T], Row]
) -> Iterator[list[T]]:
    seen: set[str] = set()
    for batch in batches:
        if not seen.issuperset(names):
            seen.update(*map(row, batch))
        yield batch
    if seen:
        check_columns(names, seen, advice=advice)


class Stream(Rows):
    """Rows from a function that returns batches."""

    def __init__(
        self, batches: Callable[[], Iterable[list[Row]]], columns: Sequence[str] | None = None
    ) -> None:
        self._batches, self.columns = batches, columns

    def make(self) -> Iterable[list[Row]]:
        return self._batches()


class Spool(Rows):
    """Rows on disk, one JSON object a line."""

    columns: Sequence[str]

    def __init__(self, folder: Path) -> None:
        self.path = folder / "rows.jsonl"
        about = msgspec.json.decode((folder / "about.json").read_bytes())
        self.columns, self.count, self.namespace, self.longest = about

    @classmethod
    def write(cls, rows: Rows, folder: Path) -> "Spool":
        columns, count, longest = dict.fromkeys(rows.columns or ()), 0, 0
        encode = msgspec.json.Encoder().encode_lines
        with (folder / "rows.jsonl").open("wb") as file:
            for batch in rows.batches():
                columns.update(dict.fromkeys(chain.from_iterable(batch)))
                count, longest = count + len(batch), max(longest, file.write(encode(batch)))
        about = list(columns), count, rows.namespace, longest
        (folder / "about.json").write_bytes(msgspec.json.encode(about))
        return cls(folder)

    def make(self) -> Iterator[list[Row]]:
        decode = msgspec.json.Decoder().decode_lines
        with self.path.open("rb") as file:
            while lines := file.readlines(250_000):
                yield decode(b"".join(lines))

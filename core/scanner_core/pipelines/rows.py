"""What passes from step to step: flat rows, a batch at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from scanner_core import cql
from scanner_core.errors import ScannerError, nearest, reason
from scanner_core.hooks.inputs import Input
from scanner_core.hooks.outputs import Namespace
from scanner_core.matching import predicate

T = TypeVar("T")
Row = dict[str, Any]

BATCH = 1000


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


def batched(values: Iterable[T]) -> Iterator[list[T]]:
    remaining = iter(values)
    while batch := list(islice(remaining, BATCH)):
        yield batch


def check_columns(names: Iterable[str], known: Collection[str], of: str = "the rows") -> None:
    """Refuse a name that is not a column."""
    for name in names:
        if name not in known:
            raise ScannerError(f"there is no column '{name}' in {of}. {nearest(name, known)}")


class Rows(ABC):
    """Rows that are made when they are read. An engine's subclass does some steps its own way."""

    columns: Sequence[str] | None = None
    """Every name that a row may have, where that is known."""
    count: int | None = None
    """Known once the rows are kept."""
    namespace: Namespace | None = None
    """Set while each row stands for one asset, item or collection."""
    input: Input | None = None
    """What opens a row's `location`."""
    step: str = ""

    @abstractmethod
    def make(self) -> Iterable[list[Row]]:
        """Give batches of new rows with JSON values, which the caller may change."""

    def batches(self) -> Iterator[list[Row]]:
        with blaming(self.step):
            yield from self.make()

    def __iter__(self) -> Iterator[Row]:
        return chain.from_iterable(self.batches())

    def save(self, folder: Path) -> "Rows":
        """Write the rows into an empty folder, and give rows that can be read again and again."""
        return Spool.write(self, folder)

    def where(self, condition: cql.Condition) -> "Rows":
        test = predicate(condition, strict=True)
        return Stream(lambda: (list(filter(test, batch)) for batch in self.batches()), self.columns)

    def select(self, names: Mapping[str, str]) -> "Rows":
        """Give rows with these new names, each for an old one."""
        pairs = names.items()
        return Stream(
            lambda: ([{new: r.get(old) for new, old in pairs} for r in b] for b in self.batches()),
            list(names),
        )

    def naming(self, names: Iterable[str], complain: Callable[[str], None]) -> "Rows":
        """Give the same rows, and complain if there are some but none has one of these names."""
        if self.columns is not None:
            try:
                check_columns(names if self.columns else (), self.columns)
            except ScannerError as error:
                complain(str(error))
            return self
        return Stream(lambda: watched(self.batches(), names, complain, lambda row: row))


def watched(
    batches: Iterable[list[T]],
    names: Iterable[str],
    complain: Callable[[str], None],
    row: Callable[[T], Row],
) -> Iterator[list[T]]:
    wanted, seen = set(names), set[str]()
    for batch in batches:
        if not wanted <= seen:
            seen.update(*map(row, batch))
        yield batch
    Stream(list, sorted(seen)).naming(sorted(wanted), complain)


class Stream(Rows):
    """Rows from a function that gives batches."""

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

"""The hooks of a plugin that works on a pipeline's rows as a whole, and what it is given."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import attrs

from scanner_core.pipelines.rows import Rows, Spool

T = TypeVar("T")


@attrs.define
class Context:
    """One run of a pipeline."""

    folder: Path
    """A temporary one, which goes when the run ends."""
    stack: ExitStack
    jobs: dict[str, Rows] = attrs.Factory(dict)
    """The final rows of every finished job."""
    notes: list[str] = attrs.Factory(list)
    failures: list[str] = attrs.Factory(list)
    """The first few that a step was told to go on from."""
    failed: int = 0
    owner: str = ""
    """Marks what the job writes at a server, as a catalog's id does."""
    take_over: bool = False
    own_paths: Sequence[Path] = ()
    """What this job and later ones write, which a reader passes over."""
    _shared: dict[object, Any] = attrs.field(init=False, factory=dict)

    def scratch(self) -> Path:
        """Give an empty folder that lasts for the run."""
        return Path(tempfile.mkdtemp(dir=self.folder))

    def kept(self, rows: Rows) -> Rows:
        """Make all the rows now, so that a failure shows here, and keep them for the run."""
        if rows.count is not None:
            return rows
        kept = rows.keep(self.scratch())
        kept.namespace, kept.origin, kept.input = rows.namespace, rows.origin, rows.input
        return kept

    def shared(self, open: Callable[["Context"], AbstractContextManager[T]]) -> T:
        """Give the run's one instance of something, such as a connection."""
        if open not in self._shared:
            self._shared[open] = self.stack.enter_context(open(self))
        made: T = self._shared[open]
        return made

    def fail(self, message: str, count: int = 1) -> None:
        """Have the run go on, but end with status 1."""
        self.failed += count
        if len(self.failures) < 20:
            self.failures.append(message)


@contextmanager
def running() -> Iterator[Context]:
    """Give a context, and clear away all that it holds afterwards."""
    with tempfile.TemporaryDirectory(prefix="scanner-") as folder, ExitStack() as stack:
        yield Context(Path(folder), stack)


class Streams(ABC):
    """Mixed into a plugin of any kind. A pipeline then calls `stream`, not the kind's own hooks."""

    keeps_records: ClassVar[bool] = False
    """Each row that it gives stands for the same asset, item or collection as it did."""

    @abstractmethod
    def stream(self, rows: Rows, context: Context) -> Rows:
        """Give the step's rows from those of the step before. A reader is given none."""

    def prepare(self, folder: Path, variables: Mapping[str, str]) -> None:
        """Hear the pipeline file's folder and variables, and raise if an option is wrong."""
        return None

    def jobs(self) -> Sequence[str]:
        """Name the earlier jobs that it takes from the context."""
        return ()

    def paths(self) -> Sequence[Path]:
        """Give the local files and folders that it writes."""
        return ()

    def version(self) -> Any:
        """For `cache`: what a reader's rows depend on, beside its options and their files.

        Give a JSON value, or None if the rows must be read every time.
        """
        return ""

    def load(self, folder: Path, context: Context) -> Rows:
        """For `cache`: give the rows that `Rows.save` left in a folder."""
        return Spool(folder)

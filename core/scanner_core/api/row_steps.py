"""Row steps work on a pipeline's rows as a whole."""

import tempfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import attrs

from scanner_core.api.plugin import Plugin, hookspec
from scanner_core.api.rows import Rows, Spool

T = TypeVar("T")


@attrs.define
class Context:
    """One run of a pipeline."""

    folder: Path
    """A temporary folder, which is deleted when the run ends."""
    stack: ExitStack
    jobs: dict[str, Rows] = attrs.Factory(dict)
    """The final rows of every finished job."""
    notes: list[str] = attrs.Factory(list)
    failures: list[str] = attrs.Factory(list)
    """The first few failures of steps with `keep_going`."""
    failed: int = 0
    owner: str = ""
    """Marks what the job writes at a server, as a catalog's id does."""
    take_over: bool = False
    own_paths: Sequence[Path] = ()
    """What this job and later ones write, which a reader skips."""
    _shared: dict[object, Any] = attrs.field(init=False, factory=dict)

    def scratch(self) -> Path:
        """Return an empty folder that lasts for the run."""
        return Path(tempfile.mkdtemp(dir=self.folder))

    def kept(self, rows: Rows) -> Rows:
        """Make all the rows now, so that a failure shows here, and keep them for the run."""
        if rows.count is not None:
            return rows
        kept = rows.keep(self.scratch())
        kept.namespace, kept.origin, kept.input = rows.namespace, rows.origin, rows.input
        return kept

    def shared(self, open: Callable[["Context"], AbstractContextManager[T]]) -> T:
        """Return the run's one instance of something, such as a connection."""
        if open not in self._shared:
            self._shared[open] = self.stack.enter_context(open(self))
        made: T = self._shared[open]
        return made

    def fail(self, message: str, count: int = 1) -> None:
        """Report a failure. The run continues, but ends with status 1."""
        self.failed += count
        if len(self.failures) < 20:
            self.failures.append(message)


@contextmanager
def running() -> Iterator[Context]:
    """Provide a context, and delete all that it holds afterwards."""
    with tempfile.TemporaryDirectory(prefix="scanner-") as folder, ExitStack() as stack:
        yield Context(Path(folder), stack)


class Streams(ABC):
    """Mixed into a plugin of any kind. A pipeline then calls `stream`, not the kind's own hooks."""

    keeps_records: ClassVar[bool] = False
    """Each row that it returns stands for the same asset, item or collection as it did."""

    works_per_row: ClassVar[bool] = False
    """For an extraction method: pipelines call `extract` in workers, and not `stream`."""

    keeps_state: ClassVar[bool] = False
    """With `works_per_row`: all rows go through one worker, in order."""

    @hookspec
    @abstractmethod
    def stream(self, rows: Rows, context: Context) -> Rows:
        """Return the step's rows, given those of the step before. A reader gets none."""

    @hookspec
    def prepare(self, folder: Path, variables: Mapping[str, str]) -> None:
        """Called with the pipeline file's folder and variables. Raise if an option is wrong."""
        return None

    @hookspec
    def jobs(self) -> Sequence[str]:
        """Return the names of the earlier jobs whose rows it takes from `context.jobs`."""
        return ()

    @hookspec
    def paths(self) -> Sequence[Path]:
        """Return the local files and folders that it writes."""
        return ()

    def version(self) -> Any:
        """For `cache`: what a reader's rows depend on, beside its options and their files.

        Return a JSON value, or None if the rows must be read every time.
        """
        return ""

    def load(self, folder: Path, context: Context) -> Rows:
        """For `cache`: return the rows that `Rows.save` left in a folder."""
        return Spool(folder)


class RowStep(Plugin, Streams, ABC):
    """A step of pipelines that takes all of a job's rows and returns others, as `sort` does."""

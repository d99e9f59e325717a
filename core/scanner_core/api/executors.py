"""Executors carry tasks to workers and their results back."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import attrs

from scanner_core.api.plugin import Plugin, hookspec


@attrs.frozen
class Setup:
    """What workers need before their first task."""

    payload: bytes
    workers: int
    timeout: float
    """Seconds for one asset."""
    plugins: dict[tuple[str, str], str]
    """The `code_version` of each kind and name of plugin that workers load."""


@attrs.frozen
class Stopped:
    """A task ended its worker, or ran out of time, at this job and step."""

    job: int
    step: int
    reason: str
    timed_out: bool


class Executor(Plugin, ABC):
    """Runs tasks in workers, which have no access to the catalog."""

    @hookspec
    @abstractmethod
    def start(self, setup: Setup) -> int:
        """Get ready, and return the number of tasks to keep submitted."""

    @hookspec
    @abstractmethod
    def submit(self, ticket: int, task: bytes) -> None:
        """Accept a task without waiting for it."""

    @hookspec
    @abstractmethod
    def collect(self) -> Sequence[tuple[int, bytes | Stopped]]:
        """Return the tickets and results of finished tasks, waiting up to a second for one."""

    @hookspec
    @abstractmethod
    def close(self) -> None:
        """Stop the workers, whatever they are doing."""

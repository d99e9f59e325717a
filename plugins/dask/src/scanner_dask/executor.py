"""The `dask` executor."""

from collections.abc import Sequence
from pathlib import Path

import attrs

from scanner_core import Executor, LocalExecutor, Setup, Stopped, hookimpl, option


@attrs.define
class DaskExecutor(Executor):
    """Runs workers on a Dask cluster. They need the files and the plugins, and no catalog."""

    address: str | None = option(
        "The scheduler's address. Default: start a cluster on this machine.", None
    )
    scheduler_file: Path | None = option("A file that the scheduler wrote its address in.", None)
    wait: float = option("Seconds to wait while the cluster has no worker.", 600.0)

    hooks_version = 1
    result_version = 1

    _cluster: Executor = attrs.field(init=False, factory=LocalExecutor)
    """Replaced at the start, so that reading a config does not import Dask."""

    def __attrs_post_init__(self) -> None:
        if self.address and self.scheduler_file:
            raise ValueError("set `address` or `scheduler_file`, but not both")

    @hookimpl
    def start(self, setup: Setup) -> int:
        from scanner_dask.cluster import Cluster

        self._cluster = Cluster(self.address, self.scheduler_file, self.wait)
        return self._cluster.start(setup)

    @hookimpl
    def submit(self, ticket: int, task: bytes) -> None:
        self._cluster.submit(ticket, task)

    @hookimpl
    def collect(self) -> Sequence[tuple[int, bytes | Stopped]]:
        return self._cluster.collect()

    @hookimpl
    def close(self) -> None:
        self._cluster.close()

"""A real Dask scheduler and workers, each a process of its own on loopback."""

import json
import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


class Cluster:
    def __init__(self, folder):
        self.folder, self.file, self.processes = folder, folder / "scheduler.json", []

    def start_scheduler(self):
        self.scheduler = self._start("scheduler", "--port", "0")
        while True:
            assert self.scheduler.poll() is None, (self.folder / "dask.log").read_text()
            with suppress(FileNotFoundError, ValueError):
                self.address = json.loads(self.file.read_text())["address"]
                return
            time.sleep(0.1)

    def add_workers(self, *environments):
        """Start a worker with each of these further variables, and wait until all have joined."""
        from distributed import Client

        options = ["--nthreads", "1", "--no-nanny", "--local-directory", self.folder]
        with Client(self.address, set_as_default=False) as client:
            before = len(client.nthreads())
            workers = [self._start("worker", *options, environment=each) for each in environments]
            client.wait_for_workers(before + len(workers), timeout=120)
            pids = client.run(os.getpid)
        for worker in workers:
            worker.address = next(address for address, pid in pids.items() if pid == worker.pid)
        return workers

    def _start(self, role, *options, environment=()):
        command = [Path(sys.executable).with_name("dask"), role, "--scheduler-file", self.file]
        with open(self.folder / "dask.log", "ab") as log:
            process = subprocess.Popen(
                [*command, *LOOPBACK, *options],
                env=os.environ | dict(environment),
                cwd=self.folder,
                stdout=log,
                stderr=log,
            )
        self.processes.append(process)
        return process


@contextmanager
def dask_cluster(folder):
    """Run a scheduler. The benchmarks use this too."""
    cluster = Cluster(folder)
    try:
        cluster.start_scheduler()
        yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


@pytest.fixture
def cluster(tmp_path_factory):
    with dask_cluster(tmp_path_factory.mktemp("dask")) as cluster:
        yield cluster

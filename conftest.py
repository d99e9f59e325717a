"""Fixtures for the tests of the core and of every plugin."""

import itertools
import json
import os
import runpy
import signal
import subprocess
import sys
import textwrap
from contextlib import closing
from pathlib import Path

import pytest
import yaml
from hypothesis import settings

from scanner_core import Catalog
from scanner_core.engine.runner import pool

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
# A shell's background job ignores Ctrl-C, and so would the commands that tests interrupt.
signal.signal(signal.SIGINT, signal.default_int_handler)

COMMAND = "import sys; from scanner_core.cli.main import main; sys.argv = {}; main()"
WORKER = (
    "import os; from scanner_core.engine.runner.worker import serve; "
    "serve({!r}, os.getppid(), *descriptors)"
)


class Project:
    """A folder with files, a config and a catalog, worked on through the command line."""

    def __init__(self, folder, fork_server):
        self.fork_server = fork_server
        self.folder = folder
        self.catalog = folder / "scanner.db"
        self.environment = {}

    def write(self, name, content=""):
        """Write text, bytes, or a mapping as YAML."""
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, dict):
            content = yaml.safe_dump(content, sort_keys=False)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def configure(self, workflow=None, source=None, **config):
        """Write `scanner.yml`. By default it scans `data` with `workflow`, named `main`."""
        source = {"name": "file_system", "path": "data"} | (source or {})
        if workflow is not None:
            config["workflows"] = {"main": workflow} | config.get("workflows", {})
            source["workflow"] = "main"
        return self.write("scanner.yml", {"inputs": [source]} | config)

    def install(self, source, distribution="trial", version="1.0", **groups):
        """Make a module of plugins visible to commands, as in `indexers={"lines": "Lines"}`."""
        imports = "import os, time, attrs\nfrom scanner_core import *\n"
        self.write(f"site/{distribution}.py", imports + textwrap.dedent(source))
        metadata = f"Metadata-Version: 2.1\nName: {distribution}\nVersion: {version}\n"
        self.write(f"site/{distribution}-0.dist-info/METADATA", metadata)
        points = "".join(
            f"[scanner.{group}]\n"
            + "".join(f"{n} = {distribution}:{c}\n" for n, c in named.items())
            for group, named in groups.items()
        )
        self.write(f"site/{distribution}-0.dist-info/entry_points.txt", points)
        self.environment |= {
            "PYTHONPATH": str(self.folder / "site"),
            "PYTHONDONTWRITEBYTECODE": "1",
        }

    def start(self, *arguments, **options):
        """Start the installed command, in a new interpreter."""
        return subprocess.Popen(
            [Path(sys.executable).with_name("scanner"), *map(str, arguments)],
            cwd=self.folder,
            env=os.environ | self.environment,
            **options,
        )

    def scanner(self, *arguments, status=0):
        """Run a command, check its exit status, and return its `stdout` and `stderr`."""
        environment = os.environ | self.environment
        if server := self.fork_server(environment):
            code = COMMAND.format(["scanner", *map(str, arguments)])
            returncode, stdout, stderr = server.run(code, self.folder, environment, timeout=300)
        else:
            pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "encoding": "utf-8"}
            with self.start(*arguments, **pipes) as process:
                try:
                    stdout, stderr = process.communicate(timeout=300)
                finally:
                    process.kill()
            returncode = process.returncode
        assert returncode == status, stderr
        assert "Traceback" not in stderr
        return subprocess.CompletedProcess(arguments, returncode, stdout, stderr)

    def summary(self, *arguments, status=0):
        """Run `run`, `scan` or `rerun`, and return its summary."""
        self.scanner(*arguments, "--summary", "summary.json", status=status)
        return json.loads((self.folder / "summary.json").read_text())

    def run(self, *arguments, status=0):
        return self.summary("run", "scanner.yml", *arguments, status=status)

    def records(self, namespace):
        """Return bodies by id."""
        with Catalog(self.catalog) as catalog:
            return {record.id: record.body for record in catalog.records(namespace)}

    def assets(self):
        """Return bodies by file name."""
        return {body["filename"]: body for body in self.records("assets").values()}

    def failures(self):
        with Catalog(self.catalog) as catalog:
            return list(catalog.failures())


def _no_fork_server(environment):
    return None


@pytest.fixture(scope="session")
def fork_server():
    """Return a function that returns a fork server for an environment, or None if none fits."""
    if sys.platform != "linux" or os.environ.get("SCANNER_TEST_NO_FORKS"):
        yield _no_fork_server
        return
    make = runpy.run_path(Path(__file__).parent / "tests/fork_server.py")["ForkServer"]
    # Two take turns, so that a result which depends on Python's hash seed differs between runs.
    with closing(make()) as one, closing(make()) as other:
        turns = itertools.cycle([one, other])
        yield lambda environment: next(turns) if one.can_stand_in(environment) else None


@pytest.fixture(scope="session", autouse=True)
def unforked_start(fork_server):
    """Have runs in pytest's own process fork their workers too. Returns the replaced method."""
    original = pool._Process._start

    def start(process, copies, parent, *descriptors):
        if not (server := fork_server(os.environ)):
            return original(process, copies, parent, *descriptors)
        environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
        code = WORKER.format(copies)
        process._program = server.start(code, os.getcwd(), environment, descriptors=descriptors)
        process.pid = process._program.pid

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pool._Process, "_start", start)
        yield original


@pytest.fixture
def project(request, tmp_path, fork_server):
    # Real files go through the installed command, which loads the readers in an order of its own.
    is_real = request.node.get_closest_marker("realdata")
    return Project(tmp_path, _no_fork_server if is_real else fork_server)


@pytest.fixture(scope="session")
def real_data():
    """The folder of real files. Tests that use it carry the marker `realdata`."""
    if not (folder := os.environ.get("SCANNER_REAL_DATA")):
        pytest.skip("SCANNER_REAL_DATA is not set")
    return Path(folder).resolve()


@pytest.fixture(scope="session")
def programs():
    """The folder where `nox -s services` installs each package's servers, under its name."""
    return Path(os.environ.get("SCANNER_PROGRAMS", "/var/tmp/scanner-programs"))

"""File systems where every call waits for a server, and catalogs that are kept on one."""

import io
import os
import shutil
import subprocess
import time
from itertools import accumulate
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from scanner_builtins.inputs.local_files import LocalFiles
from scanner_builtins.inputs.read_ahead import BLOCK, BlockFile
from scanner_core import Catalog
from scanner_core.engine.catalog.working_copy import is_on_network

DELAYS = """
import os, time

log = os.open({log!r}, os.O_WRONLY | os.O_APPEND | os.O_CREAT)

def delayed(name, call):
    def slow(path, *arguments, **options):
        if str(path).startswith({root!r}):
            os.write(log, f"1 {{name}} {{path}}\\n".encode())
            time.sleep(0.003)
            os.write(log, f"-1 {{name}} {{path}}\\n".encode())
        return call(path, *arguments, **options)
    return slow

os.lstat, os.open = delayed("stat", os.lstat), delayed("open", os.open)
"""
CHECKSUM = {"facets": {"extraction_methods": [{"name": "checksum"}]}}
SHAPES = {"one folder": lambda n: f"data/{n}", "a tree": lambda n: f"data/{n % 7}/{n % 40}/{n}"}


def slow_down(project):
    text = DELAYS.format(log=str(project.folder / "calls"), root=str(project.folder / "data"))
    project.environment["PYTHONPATH"] = str(project.write("site/sitecustomize.py", text).parent)


def calls(project, kind):
    lines = [line.split() for line in (project.folder / "calls").read_text().splitlines()]
    return [(int(step), path) for step, name, path in lines if name == kind]


def most_in_flight(project, kind):
    return max(accumulate(step for step, _ in calls(project, kind)))


@pytest.mark.parametrize("shape", SHAPES)
def test_slow_storage_gives_the_same_catalog_with_calls_in_flight(project, shape):
    for n in range(200):
        project.write(SHAPES[shape](n), str(n) * n)
    (project.folder / "data/dangling").symlink_to("nowhere")
    project.configure(CHECKSUM, workers=2)
    project.run(status=1)
    expected = project.assets()
    project.catalog.unlink()
    slow_down(project)
    assert project.run(status=1)["opened"] == 200
    assert project.assets() == expected
    assert 4 < most_in_flight(project, "open") <= 64
    if shape == "one folder":
        assert 4 < most_in_flight(project, "stat") <= 64


@pytest.mark.parametrize("concurrency", [1, 6])
def test_concurrency_bounds_the_calls_in_flight(project, concurrency):
    for n in range(120):
        project.write(f"data/{n}", "x")
    project.configure(CHECKSUM, {"concurrency": concurrency}, workers=min(concurrency, 2))
    slow_down(project)
    assert project.run()["opened"] == 120
    assert most_in_flight(project, "open") <= concurrency
    assert most_in_flight(project, "stat") <= concurrency


def test_the_first_file_on_slow_storage_is_read_in_blocks(tmp_path, monkeypatch):
    (tmp_path / "a.nc").write_bytes(bytes(BLOCK))
    real_open, real_pread, reads = os.open, os.pread, []
    monkeypatch.setattr(os, "open", lambda *given: time.sleep(0.003) or real_open(*given))
    monkeypatch.setattr(os, "pread", lambda *given: reads.append(given) or real_pread(*given))
    with LocalFiles(4, str, None).open(str(tmp_path / "a.nc")) as file:
        for offset in range(0, BLOCK, 20_000):
            file.seek(offset)
            assert file.read(8) == bytes(8)
    assert len(reads) == 1


def test_a_file_that_no_step_reads_is_not_opened_ahead(project):
    for n in range(100):
        project.write(f"data/{n}", "x")
    project.configure(CHECKSUM)
    project.run()
    changed = {str(project.write(f"data/{n}", "longer")) for n in range(0, 100, 4)}
    slow_down(project)
    project.configure(CHECKSUM | {"defaults": {"project": "x"}})
    assert project.run()["opened"] == 25
    assert {path for _, path in calls(project, "open") if os.path.isfile(path)} == changed


@pytest.fixture(scope="module")
def blocks(tmp_path_factory):
    path = tmp_path_factory.mktemp("blocks") / "file"
    path.write_bytes(b"".join(n.to_bytes(4) for n in range(BLOCK - 5)))
    return path


@given(
    st.lists(st.integers(-6, 6)),
    st.lists(st.tuples(st.integers(0, 5 * BLOCK), st.integers(0, 2 * BLOCK))),
)
def test_a_block_file_reads_as_the_file_does(blocks, loaded, reads):
    data = blocks.read_bytes()
    raw = BlockFile(io.FileIO(blocks), len(data), lambda used: None)
    raw.load(loaded)
    with io.BufferedReader(raw) as file:
        for offset, count in reads:
            file.seek(offset)
            assert file.read(count) == data[offset : offset + count]


def test_the_nearest_mount_says_whether_a_path_is_on_the_network():
    kinds = {"/": "ext4", "/gws": "lustre", "/gws/local": "xfs", "/home": "nfs4"}
    on_network = {"/gws/a": True, "/gws/local/a": False, "/gwsx/a": False, "/home/a/b": True}
    assert {path: is_on_network(Path(path), kinds) for path in on_network} == on_network


@pytest.fixture
def mounted(project, tmp_path_factory):
    """The project, with its catalog on an SFTP mount of the folder `server`."""
    server = "/usr/lib/openssh/sftp-server"
    if not (shutil.which("sshfs") and os.path.exists(server) and os.access("/dev/fuse", os.W_OK)):
        pytest.skip("it needs sshfs, sftp-server and /dev/fuse")
    (point := project.folder / "remote").mkdir()
    (project.folder / "server").mkdir()
    project.write("connect", f"#!/bin/sh\nexec {server}\n").chmod(0o755)
    options = f"ssh_command={project.folder}/connect"
    subprocess.run(
        ["sshfs", "-o", options, f"localhost:{project.folder}/server", point], check=True
    )
    project.catalog = point / "scanner.db"
    project.environment["SCANNER_WORKING_FOLDER"] = str(tmp_path_factory.mktemp("working"))
    project.write("data/a")
    yield project
    subprocess.run(["fusermount3", "-uz", point], check=True)


def on_server(project):
    """Return the names in the catalog as the server holds it."""
    copy = shutil.copy(project.folder / "server/scanner.db", project.folder / "copy.db")
    with Catalog(copy) as catalog:
        return sorted(record.body["filename"] for record in catalog.records("assets"))


@pytest.mark.services
def test_a_catalog_works_on_a_network_file_system(mounted):
    outputs = [{"name": "json_lines", "namespace": "assets", "path": "remote/assets.jsonl"}]
    mounted.configure(catalog="remote/scanner.db", outputs=outputs)
    assert mounted.run()["added"] == 1
    mounted.write("data/b")
    # Another machine has no working copy yet.
    mounted.environment["SCANNER_WORKING_FOLDER"] = str(mounted.folder / "elsewhere")
    assert mounted.run()["unchanged"] == 1
    assert on_server(mounted) == ["a", "b"]
    assert "unsorted.b." in mounted.scanner("search", "--catalog", mounted.catalog).stdout
    assert len((mounted.folder / "server/assets.jsonl").read_text().splitlines()) == 2
    assert not list((mounted.folder / "server").glob("scanner.db-*"))


@pytest.mark.services
def test_another_machine_is_told_who_holds_the_catalog(mounted):
    mounted.configure(catalog="remote/scanner.db")
    mounted.run()
    mounted.write("remote/scanner.db.d/holder", "archive on sci7, since 2027-01-02T09:00:00Z")
    assert "in use by archive on sci7" in mounted.scanner("run", "scanner.yml", status=2).stderr
    assert "unsorted.a." in mounted.scanner("search", "--catalog", mounted.catalog).stdout


@pytest.mark.services
def test_a_killed_run_leaves_the_network_catalog_whole(mounted):
    mounted.install(
        """
        class Waits(ExtractionMethod):
            hooks_version = 1

            @hookimpl
            def extract(self, asset, facets):
                while os.path.exists("wait"):
                    open("waiting", "w").close()
                    time.sleep(0.05)
                return {}
        """,
        extraction_methods={"waits": "Waits"},
    )
    workflow = {"facets": {"extraction_methods": [{"name": "waits"}]}}
    mounted.configure(workflow, catalog="remote/scanner.db")
    mounted.run()
    mounted.write("data/b"), mounted.write("wait")
    with mounted.start("run", "scanner.yml") as process:
        while process.poll() is None and not (mounted.folder / "waiting").exists():
            time.sleep(0.05)
        process.kill()
    assert on_server(mounted) == ["a"]
    (mounted.folder / "wait").unlink()
    assert mounted.run()["added"] == 1
    assert on_server(mounted) == ["a", "b"]
    assert not (mounted.folder / "server/scanner.db.d/holder").exists()

"""A fault costs one asset, and a kill costs nothing."""

import os
import random
import resource
import signal
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from scanner_core import Catalog, run
from scanner_core.engine.runner import pool

READER = """
@attrs.define
class Reader(ExtractionMethod):
    pause: float = option("Seconds.", 0)
    reads_content = True

    @hookimpl
    def extract(self, asset, facets):
        text = asset.read(100).decode()
        time.sleep(self.pause)
        if text == "raise":
            raise ValueError("a bad header")
        if text == "hang":
            open("hanging", "w").close()
            time.sleep(600)
        if text == "crash":
            os.kill(os.getpid(), 9)
        if text == "exit":
            raise GeneratorExit
        if text == "disk":
            raise OSError(5, "Input/output error")
        print("noise")
        return {"text": text}
"""


def configure(project, pause=0, **config):
    project.install(READER, extraction_methods={"reader": "Reader"})
    steps = [
        {"name": "regex", "inputs": {"regex": r"/(?P<run>\w+)/\w+$"}},
        {"name": "reader", "inputs": {"pause": pause}},
        {"name": "template", "inputs": {"template": "$filename", "output_key": "after"}},
    ]
    facets = {"extraction_methods": steps, "aggregation_facets": ["run"]}
    project.configure({"facets": facets}, **{"workers": 2} | config)


def children(process):
    return list(
        map(int, Path(f"/proc/{process.pid}/task/{process.pid}/children").read_text().split())
    )


def is_running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2][0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)


def ends_within(process, seconds):
    with suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
    return process.returncode is not None


needs_proc = pytest.mark.skipif(not Path("/proc/self/task").exists(), reason="needs /proc")


def test_a_step_that_raises_hangs_or_crashes_costs_its_asset_alone(project):
    causes = {
        "crash": "signal 9",
        "exit": "GeneratorExit",
        "hang": "timed out",
        "raise": "bad header",
    }
    for name in (*causes, *map(str, range(30))):
        project.write(f"data/r/{name}", name)
    configure(project, timeout=2, outputs=[{"name": "standard_out", "namespace": "items"}])
    assert "noise" not in project.scanner("run", "scanner.yml", status=1).stdout
    assets = project.assets()
    assert sum("text" in each["properties"] for each in assets.values()) == 30
    for failure, (name, cause) in zip(project.failures(), causes.items(), strict=True):
        assert (failure.step, cause in failure.reason) == ("reader", True)
        assert assets[name]["properties"] == {"run": "r", "after": name}
    assert "a bad header" in project.scanner("failures").stdout
    for name in ("crash", "exit", "hang"):
        project.write(f"data/r/{name}", "mended")
    summary = project.run(status=1)
    assert (summary["failed"], summary["opened"], len(project.failures())) == (1, 4, 1)


def test_a_passing_fault_keeps_the_last_good_record_and_a_lasting_one_does_not(project):
    configure(project)
    for content, status, text in (("good", 0, "good"), ("disk", 1, "good"), ("raise", 1, None)):
        project.write("data/r/a", content)
        for _ in range(2):
            project.run(status=status)
            assert project.records("items")["main.r"]["properties"].get("text") == text
            assert len(project.failures()) == status


def test_a_passing_fault_keeps_what_was_read_beside_an_unrelated_failure(project):
    project.install(READER, extraction_methods={"reader": "Reader"})
    project.configure(
        {"facets": {"defaults": {"datetime": "bad"}, "extraction_methods": ["reader"]}}
    )
    for content in ("good", "disk", "disk"):
        project.write("data/a", content)
        project.run(status=1)
        assert project.assets()["a"]["properties"] == {"text": "good"}


@needs_proc
@pytest.mark.parametrize(("sign", "status"), [(signal.SIGKILL, -9), (signal.SIGINT, 130)])
def test_workers_end_with_their_coordinator(project, sign, status):
    project.write("data/r/a", "hang")
    configure(project)
    with project.start("run", "scanner.yml", stderr=subprocess.PIPE) as process:
        wait_until((project.folder / "hanging").exists)
        workers = children(process)
        process.send_signal(sign)
        assert b"Traceback" not in process.stderr.read()
        assert process.wait() == status
    assert workers
    wait_until(lambda: not any(map(is_running, workers)))


def test_a_program_with_threads_gets_workers_that_are_not_forks(
    project, monkeypatch, unforked_start
):
    monkeypatch.setattr(pool._Process, "_start", unforked_start)
    monkeypatch.delattr(os, "fork")
    project.write("data/a", "1")
    config = project.configure({"facets": {"extraction_methods": ["checksum"]}})
    with ThreadPoolExecutor(1) as thread:
        summary = thread.submit(run, config).result()
    assert (summary.ok, summary.opened) == (True, 1)


@needs_proc
def test_fifty_kills_lose_and_double_nothing(project):
    configure(project, 0.002, outputs=[{"name": "json_lines", "path": "out.jsonl"}])
    # The deletions of many killed runs add up, and would be held back.
    command = "run", "scanner.yml", "--allow-deletions"
    chance, kills, rounds = random.Random(1), 0, 0
    while kills < 50:
        rounds += 1
        for number in chance.sample(range(1500), 300):
            path = project.write(f"data/r{number % 40}/{number}", str(rounds))
            if chance.random() < 0.2:
                path.unlink()
        with project.start(*command, stderr=subprocess.DEVNULL) as process:
            wait_until(lambda: process.poll() is not None or children(process))
            while not ends_within(process, chance.uniform(0, 0.6)):
                victims = children(process)
                victim = (
                    chance.choice(victims) if victims and chance.random() < 0.5 else process.pid
                )
                if is_running(victim):
                    os.kill(victim, signal.SIGKILL)
                    kills += 1
                if victim == process.pid:
                    break
    project.scanner(*command)
    survived = (project.folder / "out.jsonl").read_text()
    project.catalog.unlink()
    assert project.run()["added"] == sum(1 for _ in project.folder.glob("data/*/*"))
    assert (project.folder / "out.jsonl").read_text().splitlines() == survived.splitlines()


def test_a_run_goes_on_where_a_full_disk_stopped_it(project):
    project.write("listing.txt", "\n".join(f"/d/{n // 50}/{n}" for n in range(30_000)))
    project.configure(source={"name": "text_file", "path": "listing.txt"})

    def fill_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (9_000_000, 9_000_000))

    with project.start(
        "run", "scanner.yml", preexec_fn=fill_disk, stderr=subprocess.PIPE
    ) as process:
        assert b"cannot write the catalog" in process.stderr.read()
        assert process.wait() == 1
    summary = project.run()
    assert summary["unchanged"] > 0
    assert summary["seen"] == summary["items"] == 30_000


def test_runs_share_a_catalog_and_readers_never_see_half_an_update(project):
    for number in range(1200):
        project.write(f"data/{number % 3}/r{number % 20}/{number}", "x")
    configure(project, 0.004, catalog="scanner.db", workers=1)
    config = (project.folder / "scanner.yml").read_text()
    runs = []
    project.scanner("scan", project.write("first"))
    for part in range(3):
        project.write(f"{part}.yml", config.replace("path: data", f"path: data/{part}"))
        runs.append(project.start("run", f"{part}.yml", stderr=subprocess.DEVNULL))
    states = set()
    while True:
        statuses = [each.poll() for each in runs]
        with Catalog(project.catalog) as catalog, catalog.snapshot():
            items = [each.body for each in catalog.records("items")]
            states.add(assets := catalog.count("assets"))
            assert assets == sum(each["asset_count"] for each in items)
            assert len(items) == sum(c.body["item_count"] for c in catalog.records("collections"))
        if None not in statuses:
            break
        time.sleep(0.02)
    assert (statuses, assets) == ([0, 0, 0], 1201)
    assert len(states) > 1

"""Accidents of storage and of configs, and runs that overlap."""

import os
import signal
import subprocess
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import attrs
import pytest

from scanner_core import Catalog, Output, load_config, rerun, run
from scanner_core.engine.config.run_config import ConfiguredOutput
from scanner_core.engine.workflow.source import Source

CHECKSUM = {"facets": {"extraction_methods": [{"name": "checksum"}]}}
LISTING = {"name": "text_file", "path": "listing.txt"}
ENDLESS, TRAP = r"/(a+)+$", "a" * 60 + "!"


def findings(project):
    with Catalog(project.catalog) as catalog:
        return {(uri.rpartition("/")[2], each.check) for uri, each in catalog.findings()}


@pytest.mark.parametrize(
    ("total", "removed", "is_held"), [(100, 99, False), (202, 101, False), (200, 101, True)]
)
def test_removing_over_half_and_over_100_is_held_back(project, total, removed, is_held):
    uris = [f"/d/{n:03}" for n in range(total)]
    project.write("listing.txt", "\n".join(uris))
    run(config := project.configure(source=LISTING))
    project.write("listing.txt", "\n".join(uris[removed:]))
    summary = run(config)
    assert (summary.held_back, summary.removed) == ((removed, 0) if is_held else (0, removed))


@pytest.mark.parametrize("marker", [".keep", ".snapshot/old", "NOT_MOUNTED"])
def test_a_root_that_holds_only_hidden_files_removes_nothing(project, marker):
    project.write("data/a")
    run(config := project.configure({"categories": [{"label": "hidden", "regex": "MOUNTED"}]}))
    (project.folder / "data/a").unlink()
    project.write(f"data/{marker}")
    for _ in range(2):
        assert "only hidden files" in run(config).problems[0]
        assert "a" in project.assets()


def test_a_vanished_mount_with_a_file_of_the_same_name_removes_nothing(project):
    project.write("data/a"), project.write("data/disk/README")
    mount = project.folder / "data/disk"
    if subprocess.run(["mount", "-t", "tmpfs", "none", mount], capture_output=True).returncode:
        pytest.skip("this user cannot mount")
    try:
        project.write("data/disk/README"), project.write("data/disk/b")
        run(config := project.configure())
    finally:
        subprocess.run(["umount", mount], check=True)
    for _ in range(2):
        assert "mounted there has gone" in run(config).problems[0]
        assert "b" in project.assets()


@pytest.mark.parametrize("piece", ["/d/two/fi", "/d/tw", "/d/two/"])
def test_a_listing_that_is_cut_off_removes_nothing(project, piece):
    project.write("listing.txt", "/d/one/file\n/d/two/file\n/d/three/file\n")
    run(config := project.configure(source=LISTING))
    project.write("listing.txt", f"/d/one/file\n{piece}")
    for _ in range(2):
        assert "cut-off piece of /d/two/file" in run(config).problems[0]
        assert len(project.records("assets")) == 3
    project.write("listing.txt", "/d/one/file\n/d/one/fi")
    assert run(config).removed == 2


INPUTS = """
    class Paged(Lister):
        def location(self):
            return "/d"

        def roots(self):
            return ["/d"]

        def list(self, part):
            if part and os.path.exists("broken"):
                raise ConnectionError("down")
            yield from [Entry("/d/b")] if part else [Entry("/d/a"), Part("page-2")]

    class Dated(Lister):
        def location(self):
            return "dated"

        def list(self, part):
            yield Entry("/d/old", 1, -11_644_473_600 * 10**9)
            yield Folder("/d/", [Entry("new", 1, 253_402_300_799 * 10**9)])
"""


def test_a_failed_part_outside_the_roots_removes_nothing(project):
    project.install(INPUTS, inputs={"paged": "Paged"})
    project.configure(inputs=["paged"])
    project.run()
    project.write("broken")
    assert "page-2" in project.run(status=1)["problems"][0]
    assert sorted(project.assets()) == ["a", "b"]


def test_a_folder_replaced_by_a_link_is_named(project):
    project.write("data/a"), project.write("data/old/b")
    (project.folder / "data/latest").symlink_to("old")
    config = project.configure()
    assert run(config).ok
    (project.folder / "data/old").rename(project.folder / "new")
    (project.folder / "data/old").symlink_to("../new")
    [problem] = run(config).problems
    assert all(each in problem for each in ("data/old", "../new", "follow_links"))
    assert run(project.configure(source={"follow_links": True})).removed == 0


def test_a_dangling_link_is_not_data_and_makes_no_version_the_latest(project):
    project.write("data/v1/x.nc")
    (project.folder / "data/v2").mkdir()
    (project.folder / "data/v2/x.nc").symlink_to("gone")
    step = {"name": "regex", "inputs": {"regex": r"/(?P<version>v\d)/(?P<name>\w)"}}
    facets = {"extraction_methods": [step], "aggregation_facets": ["name", "version"]}
    aggregator = {"name": "items", "version_facet": "version"}
    assert run(project.configure({"facets": facets, "aggregator": aggregator})).failed == 1
    assert project.records("items")["main.x.v1"]["properties"]["latest"] is True
    categories = sorted(each["categories"] for each in project.records("assets").values())
    assert categories == [["broken"], ["data"]]


def test_a_file_dated_1601_or_9999_is_an_ordinary_asset(project):
    project.install(INPUTS, inputs={"dated": "Dated"})
    project.configure(inputs=["dated"])
    assert (project.run()["added"], project.run()["unchanged"]) == (2, 2)
    times = {name: body["modified_time"] for name, body in project.assets().items()}
    assert times == {"old": "1601-01-01T00:00:00Z", "new": "9999-12-31T23:59:59Z"}


@pytest.mark.parametrize("place", ["tree", "listing", "category", "step"])
def test_a_pattern_that_never_ends_is_stopped_and_publishes_nothing(project, place):
    project.write(f"data/{TRAP}"), project.write("data/b")
    project.write("listing.txt", f"data/{TRAP}\ndata/b")
    endless = {"regex": ENDLESS, "exclude": True}
    workflow = {
        "category": {"categories": [{"label": "odd", "regex": ENDLESS}]},
        "step": {"facets": {"extraction_methods": [{"name": "path_regex", "inputs": endless}]}},
    }.get(place, {})
    source = {} if workflow else {"filters": [{"name": "path_regex"} | endless]}
    source |= LISTING if place == "listing" else {}
    summary = run(project.configure(workflow, source, timeout=0.5))
    assert (summary.failed, list(project.assets())) == (1, ["b"])
    [failure] = project.failures()
    assert failure.uri.endswith(TRAP)
    assert "timed out after 0.5 s" in failure.reason


SLOW = """
    class Slow(ExtractionMethod):
        @hookimpl
        def extract(self, asset, facets):
            with open("worker", "w") as file:
                file.write(str(os.getpid()))
            while not os.path.exists("go"):
                time.sleep(0.01)
            time.sleep(0.3)
"""


def test_a_run_that_is_suspended_has_no_false_time_out(project):
    project.install(SLOW, extraction_methods={"slow": "Slow"})
    project.write("data/a")
    project.configure({"facets": {"extraction_methods": ["slow"]}}, timeout=3, workers=1)
    with project.start("run", "scanner.yml", stderr=subprocess.DEVNULL) as process:
        while not ((file := project.folder / "worker").exists() and file.read_text()):
            time.sleep(0.01)
        pids = process.pid, int(file.read_text())
        for number, pause in ((signal.SIGSTOP, 3.5), (signal.SIGCONT, 0)):
            for pid in pids:
                os.kill(pid, number)
            project.write("go")
            time.sleep(pause)
        assert process.wait() == 0


def test_a_file_on_tape_is_never_opened_and_keeps_its_last_good_record(project):
    path = project.write("data/known", b"x" * 2_000_000)
    run(config := project.configure(CHECKSUM))
    before, times = project.assets()["known"], (path.stat().st_atime_ns, path.stat().st_mtime_ns)
    for each in (project.write("data/known"), project.write("data/new")):
        os.truncate(each, 2_000_000)
        os.utime(each, ns=times)
    if path.stat().st_blocks:
        pytest.skip("this file system has no sparse files")
    summary = run(config)
    assert (summary.ok, summary.opened, summary.offline) == (True, 0, 2)
    assert (project.assets()["known"], project.assets()["new"]["properties"]) == (before, {})
    assert findings(project) == {("known", "offline"), ("new", "offline")}
    assert rerun(config, "main", "raw").opened == 0
    summary = run(project.configure(CHECKSUM, {"read_offline": True}))
    assert (summary.opened, summary.offline) == (1, 0)


def shared_config(project, name, source, **config):
    return project.write(f"{name}.yml", {"catalog": "scanner.db", "inputs": [source]} | config)


@pytest.mark.parametrize("order", [1, -1])
def test_a_uri_stays_until_no_source_lists_it_and_the_tree_stands(project, order):
    path = project.write("data/a", "123")
    project.write("data/keep")
    configs = [shared_config(project, "tree", {"name": "file_system", "path": "data"})]
    for name in ("one", "two"):
        project.write(f"{name}.csv.jsonl", f'{{"location": "{path}", "from": "{name}"}}')
        source = {"name": "read_json_lines", "path": f"{name}.csv.jsonl"}
        configs.append(shared_config(project, name, source))
    for config in configs[::order]:
        run(config)
    assert (project.assets()["a"]["size"], project.assets()["a"]["properties"]) == (3, {})
    path.unlink()
    for config, heir in zip(configs, ("one", "two", None), strict=True):
        project.write(f"{config.stem}.csv.jsonl", '{"location": "/other"}')
        assert run(config).removed == (heir is None)
        assert project.assets().get("a", {}).get("properties") == (heir and {"from": heir})


def test_listings_with_different_workflows_are_each_read_once_to_check_them(project, monkeypatch):
    walked, walk = [], Source.walk
    monkeypatch.setattr(Source, "walk", lambda self: walked.append(self) or walk(self))
    for number in range(60):
        project.write(f"{number}.txt", f"/d/{number}")
    inputs = [{"name": "text_file", "path": f"{n}.txt", "workflow": f"w{n}"} for n in range(60)]
    load_config(project.configure(inputs=inputs, workflows={f"w{n}": {} for n in range(60)}))
    assert len(walked) == 60


def test_different_facets_with_the_same_value_are_not_one_item(project):
    project.write("data/flight/001"), project.write("data/cruise/001")
    workflows = {
        name: {
            "datasets": [f"data/{name}"],
            "collection": {"id": "obs"},
            "facets": {"defaults": {name: "001"}, "aggregation_facets": [name]},
        }
        for name in ("flight", "cruise")
    }
    [problem] = run(project.configure(workflows=workflows)).problems
    assert "grouped by cruise and by flight" in problem
    assert not project.records("items")


def overlap(first, second):
    """Start `second` while `first` is at work, and give it time to get ahead."""
    at_work = threading.Event()

    def pause(*_):
        if not at_work.is_set():
            at_work.set()
            time.sleep(1)

    with ThreadPoolExecutor() as pool:
        running = pool.submit(first, progress=pause)
        assert at_work.wait(60)
        return second(), running.result()


def test_a_rerun_that_overlaps_a_scan_brings_back_no_removed_file(project):
    project.write("listing.txt", "\n".join(f"/d/{n:04}" for n in range(9000)))
    run(config := project.configure({}, LISTING, workers=1))
    project.write("listing.txt", "\n".join(f"/d/{n:04}" for n in range(9000) if n % 100))
    overlap(lambda progress: rerun(config, "main", "index", progress=progress), lambda: run(config))
    assert len(project.assets()) == 8910


def test_of_two_runs_that_overlap_the_later_description_holds(project):
    def described(title):
        return project.configure({"defaults": {"title": title}}, LISTING, workers=1)

    project.write("listing.txt", "\n".join(f"/d/{n:04}" for n in range(9000)))
    stale, earlier = load_config(described("stale")), load_config(described("earlier"))
    overlap(lambda progress: run(earlier, progress=progress), lambda: run(described("later")))
    run(stale)
    assert {body["properties"]["title"] for body in project.assets().values()} == {"later"}


@attrs.define
class Exclusive(Output):
    inside: list

    def destination(self):
        return "shared"

    def write(self, feed):
        self.inside.append("enter")
        time.sleep(1)
        self.inside.append("leave")


def test_one_run_at_a_time_delivers_to_a_destination(project):
    output, configs = Exclusive([]), []
    for name in ("one", "two"):
        project.write(f"{name}/a")
        configs.append(
            load_config(shared_config(project, name, {"name": "file_system", "path": name}))
        )
        configs[-1].outputs = [ConfiguredOutput("shared", output, ("assets",))]
    both_ready = threading.Barrier(2, timeout=60)

    def wait_for_other(_, stage):
        if stage == "sending":
            both_ready.wait()

    with ThreadPoolExecutor() as pool:
        assert all(each.ok for each in pool.map(lambda c: run(c, progress=wait_for_other), configs))
    assert output.inside == ["enter", "leave", "enter", "leave"]

"""The catalog file: what it refuses, and how outputs follow it."""

import gzip
import json
import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from scanner_core import Catalog, ScannerError, run, uri_to_path
from scanner_core.engine.catalog.database import FORMAT

CATALOGS = Path(__file__).with_name("catalogs")
JSON_LINES = {"name": "json_lines", "namespace": "assets", "path": "out/assets.jsonl"}


def published(project):
    lines = (project.folder / JSON_LINES["path"]).read_text().splitlines()
    return [json.loads(line)["body"]["filename"] for line in lines]


def execute(path, sql):
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchall()


@pytest.mark.parametrize("kind", ["text", "byte", "database", "newer"])
def test_a_newer_catalog_or_another_file_is_refused_and_left_untouched(project, kind):
    project.write("data/a")
    project.configure()
    if kind == "newer":
        project.run()
        execute(project.catalog, f"PRAGMA user_version = {FORMAT + 1}")
    elif kind == "database":
        execute(project.catalog, "CREATE TABLE accounts (name)")
    else:
        project.catalog.write_text("some notes" * 100 if kind == "text" else "\n")
    before = project.catalog.read_bytes()
    for command in (["run", "scanner.yml"], ["export"], ["status"], ["forget", "/"]):
        message = project.scanner(*command, status=2).stderr
        assert ("newer Scanner" if kind == "newer" else "not a Scanner catalog") in message
    assert project.catalog.read_bytes() == before


def test_a_reader_with_no_right_to_write_is_told_of_a_change(project, monkeypatch):
    project.write("data/a")
    project.configure()
    project.run()
    monkeypatch.setattr(os, "access", lambda *_: False)
    with Catalog(project.catalog) as catalog:
        assert catalog.count("assets") == 1
        assert not list(project.folder.glob("*-shm"))
    catalog = Catalog(project.catalog)
    project.write("data/b")
    project.run()
    with pytest.raises(ScannerError, match="while it was being read"):
        catalog.close()


def test_a_reader_with_no_right_to_write_still_reads_the_log(project, monkeypatch):
    project.write("data/a")
    project.configure()
    project.run()
    with Catalog(project.catalog):  # An open connection keeps the log from being folded in.
        project.write("data/b")
        project.run()
        for suffix in ("", "-wal"):
            shutil.copy(f"{project.catalog}{suffix}", project.folder / f"copy.db{suffix}")
    monkeypatch.setattr(os, "access", lambda *_: False)
    with Catalog(project.folder / "copy.db") as catalog:
        assert catalog.count("assets") == 2


def test_a_run_stops_when_its_catalog_is_deleted(project):
    project.write("data/a")
    with pytest.raises(ScannerError, match="deleted or moved during the run"):
        run(project.configure(), progress=lambda *_: project.catalog.unlink(missing_ok=True))


def test_nul_in_a_name_or_a_facet_loses_nothing(project):
    names = ("/a/x\0y", "/a/x\0z", "/a\0b/c")
    rows = [{"location": name, "site": name, "version": "1"} for name in names]
    project.write("rows.jsonl", "\n".join(map(json.dumps, rows)))
    workflow = {
        "facets": {"aggregation_facets": ["site", "version"]},
        "aggregator": {"name": "items", "version_facet": "version"},
    }
    project.configure(workflow, {"name": "read_json_lines", "path": "rows.jsonl"})
    assert project.run()["items"] == 3
    assert project.run()["unchanged"] == 3
    assert {uri_to_path(body["location"]) for body in project.assets().values()} == set(names)


def test_an_output_that_failed_or_came_later_catches_up(project):
    project.write("data/a")
    project.configure()
    project.run()
    project.configure(outputs=[JSON_LINES])
    blocker = project.write("out")
    assert "json_lines" in project.scanner("run", "scanner.yml", status=1).stderr
    assert json.loads(project.scanner("status", "--json").stdout)["outputs"][0]["lag"] == 1
    blocker.unlink()
    project.run()
    assert published(project) == ["a"]
    assert json.loads(project.scanner("status", "--json").stdout)["outputs"][0]["lag"] == 0


def test_a_file_is_rewritten_only_when_it_must_be(project):
    project.write("data/a")
    project.configure(outputs=[JSON_LINES])
    project.run()
    before = (path := project.folder / JSON_LINES["path"]).stat().st_ino
    project.run()
    assert path.stat().st_ino == before
    path.write_text("spoilt")
    project.run()
    assert published(project) == ["a"]


def test_the_log_does_not_grow_for_an_output_that_never_comes_back(project):
    project.write("data/a")
    project.write("data/b")
    run(project.configure(outputs=[JSON_LINES]))
    (project.folder / "data/b").unlink()
    for number in range(5):
        path = project.write(f"data/passing{number}")
        run(project.configure())
        path.unlink()
    assert len(execute(project.catalog, "SELECT * FROM pending")) == 1
    run(project.configure(outputs=[JSON_LINES]))
    assert published(project) == ["a"]
    assert not execute(project.catalog, "SELECT * FROM pending")


@pytest.mark.parametrize("path", ["scanner.db", "scanner.yml"])
def test_nothing_may_overwrite_the_catalog_or_the_config(project, path):
    project.configure(outputs=[JSON_LINES | {"path": path}])
    assert "would overwrite" in project.scanner("run", "scanner.yml", status=2).stderr
    project.configure()
    assert "overwrite" in project.scanner("run", "scanner.yml", "--summary", path, status=2).stderr


@pytest.mark.parametrize(
    ("name", "kind"),
    [("scanner.db", "a catalog"), ("jobs.yml", "a pipeline file"), ("rules.yml", "a description")],
)
def test_another_kind_of_file_in_place_of_a_config_is_named(project, name, kind):
    run(project.configure(inputs=[]))
    project.write("jobs.yml", {"pipeline": []})
    project.write("rules.yml", {"datasets": ["/d"]})
    assert f"is {kind}" in project.scanner("status", name, status=2).stderr


@pytest.mark.parametrize("folder", sorted(CATALOGS.glob("format-*")), ids=lambda path: path.name)
def test_a_stored_catalog_opens_whole(project, folder):
    project.catalog.write_bytes(gzip.decompress((folder / "catalog.db.gz").read_bytes()))
    for namespace in ("assets", "items", "collections"):
        exported = project.scanner("export", "--namespace", namespace).stdout
        assert exported == (folder / f"{namespace}.jsonl").read_text()
    assert [(each.uri[-11:], each.step) for each in project.failures()] == [
        ("broken.json", "json_extract")
    ]
    status = json.loads(project.scanner("status", "--json").stdout)
    assert [each["lag"] for each in status["outputs"]] == [1]
    assert "flights.b069" in project.scanner("search", "aircraft=BAe-146").stdout

    # It goes on as the example's catalog, which has one more file and lacks the broken one.
    shutil.copytree(CATALOGS.parents[1] / "examples", project.folder, dirs_exist_ok=True)
    shutil.copy(project.catalog, project.folder / "flights.db")
    summary = project.summary("run", "flights.yml")
    assert (summary["added"], summary["removed"], summary["items"]) == (1, 1, 3)


def test_an_item_is_the_same_whether_a_worker_or_the_catalog_folds_it(project, monkeypatch):
    for n in range(1300):  # More than one batch holds, so some items span two.
        project.write(f"data/{n // 70}/v{n % 3}/{1900 + n % 70}_{n}.txt", "x" * (n % 5))
    regex = r"/(?P<site>\d+)/(?P<version>v\d)/(?P<datetime>\d+)_(?P<n>\d+)"
    facets = {
        "extraction_methods": [{"name": "regex", "inputs": {"regex": regex}}],
        "aggregation_facets": ["site", "version"],
        "types": {"n": "integer"},
    }
    workflow = {"aggregator": {"name": "items", "version_facet": "version"}, "facets": facets}
    run(project.configure(workflow))
    items = project.records("items")
    assert len(items) == 57
    # The workers' folds wait on disk; and then they are not used at all.
    for name, value in (("_MOST_IN_MEMORY", 0), ("PrefoldStore.add", lambda *_: None)):
        project.catalog.unlink()
        monkeypatch.setattr(f"scanner_core.engine.catalog.prefolds.{name}", value)
        run(project.configure(workflow))
        assert project.records("items") == items

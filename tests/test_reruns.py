"""Saved results, retained copies and reruns."""

import json
import os
import shutil

import pytest

READ = {"name": "json_extract", "inputs": {"extraction_keys": ["title", "site"]}}
SHOUT = {"name": "template", "inputs": {"template": "$title!", "output_key": "title"}}


@pytest.fixture
def configure(project):
    for name, site in (("a", "x"), ("b", "x"), ("c", "y")):
        project.write(f"data/{name}", json.dumps({"title": name, "site": site}))

    def configure(*steps, by=("title",), source=None, **config):
        facets = {"extraction_methods": list(steps), "aggregation_facets": list(by)}
        project.configure({"facets": facets}, source, **config)

    return configure


def rerun(project, mode, *arguments, status=0):
    return project.summary(
        "rerun", "scanner.yml", "main", "--from", mode, *arguments, status=status
    )


def titles(project):
    return sorted(each["properties"]["title"] for each in project.assets().values())


@pytest.mark.parametrize(("mode", "opened"), [("raw", 3), ("index", 0)])
def test_a_workflow_never_starts_from_its_own_output(project, configure, mode, opened):
    configure(READ, SHOUT)
    project.run()
    for _ in range(5):
        summary = rerun(project, mode)
        assert (summary["unchanged"], summary["opened"]) == (3, opened)
    assert titles(project) == ["a!", "b!", "c!"]


def test_an_edited_description_is_noticed_and_opens_no_file(project, configure):
    configure(READ)
    project.run()
    for steps, changed in (
        ((READ, SHOUT), 3),
        ((), 3),
        ((READ,), 3),
        ((READ | {"description": "x"},), 0),
    ):
        configure(*steps)
        summary = project.run()
        assert (summary["changed"], summary["opened"]) == (changed, 0)


def test_a_step_is_redone_when_its_code_or_what_it_reads_changes(project, configure):
    source = """
        class Beside(ExtractionMethod):
            reads_content = True

            @hookimpl
            def reads_facets(self):
                return ["site"]

            @hookimpl
            def extract(self, asset, facets):
                try:
                    with asset.open_related(f"../{facets['site']}.txt") as file:
                        return {"note": file.read().decode(), "given": sorted(facets)}
                except FileNotFoundError:
                    return None
        """
    project.install(source, extraction_methods={"beside": "Beside"})
    configure(READ, {"name": "beside"})
    assert [project.run()["opened"] for _ in range(2)] == [3, 0]
    project.write("x.txt", "hello")
    assert project.run()["opened"] == 2
    assert project.assets()["a"]["properties"]["given"] == ["site"]
    project.install(
        source.replace("decode()", "decode().upper()"), extraction_methods={"beside": "Beside"}
    )
    assert project.run()["changed"] == 2
    assert project.assets()["a"]["properties"]["note"] == "HELLO"


def test_the_index_regroups_with_the_source_gone(project, configure):
    configure(READ)
    project.run()
    shutil.rmtree(project.folder / "data")
    configure(READ, by=["site"])
    assert rerun(project, "index")["opened"] == 0
    assert list(project.records("items")) == ["main.x", "main.y"]
    [workflow] = json.loads(project.scanner("status", "--json").stdout)["workflows"]
    assert workflow["rerun"] == ["index"]


def test_the_index_names_a_step_that_needs_bytes_and_keeps_the_records(project, configure):
    configure(READ)
    project.run()
    configure(READ, SHOUT, {"name": "checksum"})
    assert rerun(project, "index", status=1)["unserved"] == {"checksum": 3}
    assert titles(project) == ["a", "b", "c"]
    assert project.run()["changed"] == 3
    assert not project.failures()


@pytest.mark.parametrize(("retain", "gone"), [(None, 2), ({"days": 30, "max_size": "1MB"}, 0)])
def test_raw_data_is_the_unchanged_original_or_a_retained_copy(project, configure, retain, gone):
    configure(READ, source={"retain": retain})
    project.run()
    (project.folder / "data/a").unlink()
    project.write("data/b", '{"title": "later"}')
    configure(READ, SHOUT, source={"retain": retain})
    assert rerun(project, "raw", status=int(gone > 0))["raw_gone"] == gone
    assert titles(project) == (["a", "b", "c!"] if gone else ["a!", "b!", "c!"])


def test_retained_copies_are_pruned_by_age_and_size(project, configure):
    def copies():
        return list(project.folder.glob("scanner.db.d/raw/*/*/*"))

    configure(READ)
    project.run()
    shutil.copy(project.folder / "data/a", project.folder / "data/same")
    configure(READ, source={"retain": {"days": 1}})
    project.run()
    assert len(copies()) == 3
    configure(READ)
    os.utime(copies()[0], (0, 0))
    project.run()
    assert len(copies()) == 2
    configure(READ, source={"retain": {"max_size": 30}})
    project.run()
    assert len(copies()) == 1


def test_a_dry_run_counts_each_facet_and_changes_nothing(project, configure):
    configure(READ, by=["site"])
    project.run()
    configure(READ, SHOUT, by=["site"], outputs=[{"name": "json_lines", "path": "out.jsonl"}])
    before = project.catalog.read_bytes()
    [(facet, change)] = rerun(project, "index", "--dry-run")["would_change"].items()
    assert (facet, change["changed"], change["examples"][0]["new"]) == ("title", 3, "a!")
    assert project.catalog.read_bytes() == before
    assert not (project.folder / "out.jsonl").exists()


def test_a_workflow_with_no_source_is_shown_and_left_alone(project, configure):
    configure(READ, workflows={"spare": {}})
    project.run()
    shown = json.loads(project.scanner("status", "scanner.yml", "--json").stdout)["workflows"]
    assert [(len(w["sources"]), w["rerun"]) for w in shown] == [(1, ["raw", "index"]), (0, [])]
    said = project.scanner("rerun", "scanner.yml", "spare", "--from", "raw").stderr
    assert "no source uses the workflow 'spare'" in said
    said = project.scanner("rerun", "scanner.yml", "mian", "--from", "raw", status=2).stderr
    assert "Did you mean 'main'?" in said


def test_the_index_regroups_a_corrupt_file_too_and_keeps_its_reason(project, configure):
    project.write("data/d", "{corrupt")
    name = {"name": "regex", "inputs": {"regex": "/(?P<folder>data)/"}}
    configure(name, READ)
    project.run(status=1)
    before = project.failures()
    configure(name, READ, by=["folder"])
    assert rerun(project, "index", status=1)["unserved"] == {}
    assert list(project.records("items")) == ["main.data"]
    assert project.failures() == before

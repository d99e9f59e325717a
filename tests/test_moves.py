"""Moved archives are not read or published twice, and what was hidden stays so."""

import json
import shutil

import pytest

from scanner_core import move, rerun, run

CHECKSUM = {"facets": {"extraction_methods": [{"name": "checksum"}]}}
OUTPUTS = [{"name": "json_lines", "path": "out.jsonl", "namespace": "assets"}]
HIDING = CHECKSUM | {
    "datasets": ["../data/project"],
    "categories": [{"label": "hidden", "regex": "embargoed"}],
}


@pytest.fixture
def project(project):
    for name in ("a.nc", "deep/b.nc", "embargoed.nc"):
        project.write(f"data/project/{name}", name)
    return project


def published(project):
    lines = (project.folder / "out.jsonl").read_text().splitlines()
    locations = (json.loads(line)["body"]["location"] for line in lines)
    return sorted(each.removeprefix(f"{project.folder}/") for each in locations)


def copy_tree(project):
    shutil.copytree(project.folder / "data", project.folder / "new")
    shutil.rmtree(project.folder / "data")


@pytest.mark.parametrize(
    ("before", "after", "root"),
    [
        ({}, {"path": "new"}, "new"),
        ({}, {"base_uri": "/badc"}, "/badc"),
        ({"base_uri": "/badc"}, {"base_uri": "/badc/x"}, "/badc/x"),
        ({"base_uri": "/badc"}, {"base_uri": "/badc", "path": "new"}, "/badc"),
    ],
)
def test_a_source_with_an_id_moves_and_reads_only_what_changed(project, before, after, root):
    run(project.configure(CHECKSUM, {"id": "archive"} | before, outputs=OUTPUTS))
    if "path" in after:
        copy_tree(project)
    project.write(f"{after.get('path', 'data')}/project/a.nc", "edited")
    config = project.configure(CHECKSUM, {"id": "archive"} | after, outputs=OUTPUTS)
    summary = run(config)
    assert (summary.ok, summary.opened, summary.added, summary.removed) == (True, 1, 0, 0)
    names = ("a.nc", "deep/b.nc", "embargoed.nc")
    assert published(project) == [f"{root}/project/{name}" for name in names]
    assert run(config).unchanged == len(project.assets()) == 3


def test_a_move_trusts_the_mtime_only_once(project):
    run(project.configure(CHECKSUM, {"id": "archive"}))
    copy_tree(project)
    config = project.configure(CHECKSUM, {"id": "archive", "path": "new"})
    run(config)
    (project.folder / "new/project/a.nc").chmod(0o600)
    assert run(config).opened == 1


def test_with_no_id_every_run_says_what_to_type(project):
    run(project.configure(CHECKSUM, outputs=OUTPUTS))
    before = published(project)
    copy_tree(project)
    project.configure(CHECKSUM, {"path": "new"}, outputs=OUTPUTS)
    for _ in range(2):
        said = project.scanner("run", "scanner.yml", status=1).stderr
        assert published(project) == before
    [typed] = [each for each in said.split("`") if each.startswith("scanner move --catalog")]
    assert "Moved 3 assets" in project.scanner(*typed.split()[1:]).stderr
    assert project.run()["opened"] == 0
    assert published(project) == [each.replace("data", "new") for each in before]


def test_a_source_with_an_id_that_narrows_has_not_moved(project):
    project.write("data/a.nc", "a.nc")
    run(project.configure(CHECKSUM, {"id": "archive"}))
    summary = run(project.configure(CHECKSUM, {"id": "archive", "path": "data/project"}))
    assert (summary.moved, summary.removed, len(project.records("assets"))) == (0, 0, 4)


def test_a_folder_moved_inside_its_tree_is_not_read_again(project):
    run(config := project.configure(CHECKSUM, outputs=OUTPUTS))
    old, new = project.folder / "data/project", project.folder / "data/renamed"
    old.rename(new)
    assert move(str(old), str(new), project.catalog) == 3
    assert run(config).opened == 0
    assert all(each.startswith("data/renamed/") for each in published(project))
    assert "no asset" in project.scanner("move", "nothing", "else", status=2).stderr


def add_base_uri(project):
    return {"base_uri": "https://example.org/d"}


def move_tree(project):
    copy_tree(project)
    return {"path": "new"}


def rename_dataset(project):
    (project.folder / "data/project").rename(project.folder / "data/project2")
    return {}


def rename_description(project):
    (project.folder / "rules/project.yml").rename(project.folder / "rules/project.yml.old")
    return {}


@pytest.mark.parametrize("change", [add_base_uri, move_tree, rename_dataset, rename_description])
def test_a_description_that_stops_applying_reveals_nothing(project, change):
    def configure(source):
        source = {"id": "archive"} | source
        return project.configure(source=source, item_descriptions="rules", outputs=OUTPUTS)

    project.write("rules/project.yml", HIDING), project.write("rules/x.yml", {"datasets": ["/x"]})
    run(configure({}))
    source = change(project)
    [folder] = project.folder.glob("*/project*/deep")
    project.write(folder.with_name("embargoed_too.nc"), "new")
    for _ in range(2):
        summary = run(configure(source))
        assert "'project' no longer applies" in summary.problems[0]
        assert len(published(project)) == len(project.assets()) == 2
    assert run(configure(source), allow_unhiding=True).ok
    assert len(published(project)) == 4


def test_a_rerun_reveals_nothing_either(project):
    project.write("rules/project.yml", HIDING), project.write("rules/x.yml", {"datasets": ["/x"]})
    run(config := project.configure({}, item_descriptions="rules"))
    rename_description(project)
    assert not rerun(config, "main", "index").ok
    assert "embargoed.nc" not in project.assets()


def test_taking_the_rule_out_of_the_description_shows_the_asset(project):
    project.write("rules/project.yml", HIDING)
    run(config := project.configure(item_descriptions="rules"))
    project.write("data/elsewhere/embargoed.nc", "embargoed.nc")
    assert run(config).ok
    project.write("rules/project.yml", HIDING | {"categories": []})
    assert run(config).ok
    assert len(project.records("assets")) == 4


def test_a_renamed_config_keeps_its_sources_and_outputs(project):
    run(config := project.configure(CHECKSUM, catalog="scanner.db", outputs=OUTPUTS))
    (project.folder / "data/project/a.nc").unlink()
    summary = run(config.rename(project.folder / "nightly.yml"))
    assert (summary.removed, summary.notes, len(published(project))) == (1, [], 2)

"""The counts and states behind the Collections, Audit, Changes and Workflows views."""

import os
import shutil
from collections import Counter

import pytest

from scanner_builtins.search import open_catalogs
from scanner_core import Catalog, accept, forget, rerun, run
from scanner_web.health import report

NAME = r"/(?P<site>[a-z]+)_(?P<start_datetime>\d{6})-(?P<end_datetime>\d{6})"
FACETS = {
    "extraction_methods": [{"name": "regex", "inputs": {"regex": NAME}}, {"name": "checksum"}],
    "aggregation_facets": ["site"],
    "vocabulary": {"site": ["oslo"]},
}


@pytest.fixture
def config(project):
    """Two items with a gap each. Four assets are outside the vocabulary, and four are copies."""
    for site in ("oslo", "bergen"):
        for year in (2000, 2001, 2002, 2004):
            project.write(f"data/{site}_{year}01-{year}12.dat", str(year))
    run(config := project.configure({"facets": FACETS}, workers=1))
    return config


def test_findings_are_counted_as_they_are_accepted_and_go(project, config):
    def counts():
        with Catalog(project.catalog) as catalog:
            listed = list(catalog.audit())
            assert sorted(map(repr, catalog.audit(sort=False))) == sorted(map(repr, listed))
            assert catalog.count_audit() == Counter((f.check, f.accepted) for f in listed)
            return catalog.count_audit()

    assert counts() == {("gap", False): 2, ("vocabulary", False): 4, ("duplicate", False): 4}
    accept(last := str(project.folder / "data/bergen_200401-200412.dat"), project.catalog)
    assert (counts()["gap", True], counts()["vocabulary", True]) == (1, 1)
    forget(last, project.catalog)
    assert counts() == {("gap", False): 1, ("vocabulary", False): 3, ("duplicate", False): 3}


def test_changes_are_counted_without_the_assets_that_were_hidden_later(project, config):
    os.remove(project.folder / "data/oslo_200001-200012.dat")
    hidden = [{"label": "hidden", "regex": "bergen"}]
    run(project.configure({"facets": FACETS, "categories": hidden}, workers=1))
    with Catalog(project.catalog) as catalog:
        counts, latest = catalog.latest_changes("2000", 2)
        assert (counts, latest) == ({"added": 4, "removed": 1}, list(catalog.changes())[-2:])


def test_the_volume_of_several_catalogs_counts_an_item_once(project, config):
    project.write("data/rome_200001-200012.dat", "1")
    run(project.configure({"facets": FACETS}, workers=1, catalog="other.db"))
    with open_catalogs([project.catalog, project.folder / "other.db"]) as catalogs:
        assert catalogs.volumes() == {"main": (9, 33)}


def two_workflows(project):
    for name in "ab":
        project.write(f"{name}/file")
    inputs = [{"name": "file_system", "path": n, "workflow": n, "id": n} for n in "ab"]
    config = {"inputs": inputs, "workflows": {"a": {}, "b": {}}, "workers": 1}
    run(path := project.write("scanner.yml", config))
    return path


def states(project, config):
    found = report(project.catalog, config, {"running": False}, is_trusted=True)
    return [each["state"] for each in found["workflows"] if each["sources"]]


def test_an_interrupted_rerun_is_shown_however_many_others_follow(project):
    def interrupt(summary, stage):
        raise KeyboardInterrupt

    config = two_workflows(project)
    with pytest.raises(KeyboardInterrupt):
        rerun(config, "a", "index", progress=interrupt)
    for _ in range(5):
        rerun(config, "b", "index")
    assert states(project, config) == ["Interrupted", "No failures"]


def test_a_problem_marks_only_the_workflows_of_its_source(project):
    config = two_workflows(project)
    shutil.rmtree(project.folder / "a")
    summary = run(config)
    assert summary.source_problems == {"a": summary.problems}
    assert states(project, config) == ["Run incomplete", "No failures"]

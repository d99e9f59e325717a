"""For runs from cron: `changes`, `accept`, `--dry-run`, `--quiet`, `--metrics`, `status`."""

import gzip
import json
import random
import shutil
import time
from pathlib import Path

import pytest

from scanner_core import Catalog, accept, dry_run, load_config, run, status

FORMAT_1 = "format-1/catalog.db.gz"
READ_JSON = {"name": "json_extract", "inputs": {"extraction_keys": ["n"]}}
WORKFLOW = {"facets": {"extraction_methods": [READ_JSON]}}


def changes(project, since=None):
    with Catalog(project.catalog) as catalog:
        return [(each.change, each.location.rpartition("/")[2]) for each in catalog.changes(since)]


@pytest.mark.parametrize("seed", range(3))
def test_a_dry_run_and_the_history_name_what_each_run_does(project, seed):
    chance, present, history = random.Random(seed), set(), []
    outputs = [{"name": "json_lines", "path": "out.jsonl", "namespace": "assets"}]
    config = project.configure({}, outputs=outputs, workers=1)
    for turn in range(5):
        expected = [("added", project.write("data/keep").name)] if not turn else []
        for name in chance.sample("abcdefgh", 4):
            if name in present and chance.random() < 0.5:
                (project.folder / "data" / name).unlink()
                expected.append(("removed", name))
                present.remove(name)
            else:
                project.write(f"data/{name}", str(turn))
                expected.append(("changed" if name in present else "added", name))
                present.add(name)
        files = [path for path in project.folder.glob("*") if path.is_file()]
        before = [path.read_bytes() for path in files]
        would = dry_run(config)
        assert [path for path in project.folder.glob("*") if path.is_file()] == files
        assert [path.read_bytes() for path in files] == before
        assert sorted((c.change, c.location[-4:].split("/")[-1]) for c in would.changes) == sorted(
            expected
        )
        assert would.summary.sent == run(config).sent
        assert sorted(changes(project)[len(history) :]) == sorted(expected)
        assert sorted(changes(project)[: len(history)]) == sorted(history)
        history += expected
    assert changes(project, "2999") == []


def test_the_history_never_names_a_hidden_asset(project):
    for name in ("open", "secret", "late"):
        project.write(f"data/{name}", "1")

    def hiding(regex):
        run(project.configure({"categories": [{"label": "hidden", "regex": regex}]}, workers=1))

    hiding("late$")
    project.write("data/secret", "22")
    hiding("late$")
    hiding("secret$")
    assert changes(project) == [("added", "open"), ("added", "late")]
    (project.folder / "data/secret").unlink()
    hiding("secret$")
    assert changes(project) == [("added", "open"), ("added", "late")]


def test_the_history_is_bounded(project, monkeypatch):
    config, now = project.configure({}, workers=1), time.time()
    for name, days in (("old", 91), ("recent", 89), ("new", 0)):
        project.write(f"data/{name}")
        monkeypatch.setattr(time, "time", lambda days=days: now - days * 86400)
        run(config)
    assert changes(project) == [("added", "recent"), ("added", "new")]
    [listed] = json.loads(project.scanner("changes", "--since", "7d", "--json").stdout)
    assert list(listed) == ["time", "change", "location"]
    assert len(status(project.catalog).runs) == 2


def test_an_accepted_failure_stops_counting_but_no_other_does(project):
    config = project.configure(WORKFLOW, workers=1)
    bad = project.write("data/bad.json", "{")
    assert not run(config).ok
    project.scanner("accept", "scanner.yml", "data")
    summary = run(config)
    assert (summary.ok, summary.failed, summary.accepted) == (True, 1, 1)
    assert "(accepted)" in project.scanner("failures").stdout
    other = project.write("data/other.json", "{")
    assert not run(config).ok
    other.unlink()
    assert run(config).ok
    for content, is_ok in (("{]", False), ("{}", True), ("{", False)):
        bad.write_text(content)
        assert run(config).ok == is_ok


def test_a_lost_mount_cannot_be_accepted(project):
    config = project.configure(WORKFLOW, workers=1)
    folder = project.write("data/a.json", "{}").parent
    run(config)
    shutil.rmtree(folder)
    assert not run(config).ok
    assert "cannot be accepted" in accept(str(folder), project.catalog).refused[0]
    assert not run(config).ok


def test_quiet_prints_only_trouble_and_metrics_replace_only_metrics(project):
    project.configure(WORKFLOW)
    project.write("data/a.json", "{}")
    arguments = "run", "scanner.yml", "--quiet", "--metrics"
    assert "the run catalogues" in project.scanner(*arguments, "data/a.json", status=2).stderr
    assert project.scanner(*arguments, "data/run.prom").stderr == ""
    project.write("data/b.json", "{")
    assert "1 failed" in project.scanner(*arguments, "data/run.prom", status=1).stderr
    lines = (project.folder / "data/run.prom").read_text().splitlines()
    label = f'config="{project.folder}/scanner.yml"'
    assert f"scanner_run_success{{{label}}} 0" in lines
    assert f'scanner_run_assets{{{label},outcome="added"}} 1' in lines
    assert "was incomplete: 1 failure." in project.scanner("status").stdout


def test_a_dry_run_from_the_command_line_makes_no_file(project):
    project.write("data/a.json", "{}")
    outputs = [{"name": "json_lines", "path": "out/all.jsonl", "namespace": "assets"}]
    project.configure(WORKFLOW, {"retain": {}}, outputs=outputs, logging={"filename": "log"})
    before = sorted(project.folder.rglob("*"))
    result = project.scanner("run", "scanner.yml", "--dry-run")
    assert result.stdout.split()[2:] == ["added", str(project.folder / "data/a.json")]
    assert "1 change would be sent" in result.stderr
    assert sorted(project.folder.rglob("*")) == before


def test_status_says_when_a_run_is_under_way_or_was_interrupted_or_never_began(project):
    project.write("data/a")
    config, seen = project.configure({}, workers=1), []
    assert "has never run" in project.scanner("status", "scanner.yml").stdout

    def interrupt(*_):
        seen.extend(status(project.catalog).runs)
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        run(config, progress=interrupt)
    assert [each.outcome for each in seen] == ["running"]
    assert "was interrupted" in project.scanner("status").stdout
    run(config)
    config = project.configure(
        {}, inputs=[{"name": "file_system", "path": p} for p in ("data", "b")]
    )
    report = status(load_config(config))
    assert [each.outcome for each in report.runs] == ["complete", "interrupted"]
    assert [bool(each.last_run) for each in report.sources] == [True, False]


def test_a_dry_run_leaves_a_catalog_of_format_1_as_it_is(project):
    old = gzip.decompress(Path(__file__).with_name("catalogs").joinpath(FORMAT_1).read_bytes())
    project.write("scanner.db", old)
    project.write("data/a")
    would = dry_run(project.configure({}, workers=1))
    assert [each.location for each in would.changes] == [str(project.folder / "data/a")]
    assert project.catalog.read_bytes() == old

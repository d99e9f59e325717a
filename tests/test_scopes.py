"""An output gets what its own configs cover, and replaces only what Scanner wrote."""

import json
import os
import shutil

import pytest

from scanner_core import ConfigError, run

JSON_LINES = {"name": "json_lines", "path": "out.jsonl"}
BY_SITE = {
    "collection": {"id": "obs"},
    "facets": {
        "extraction_methods": [
            {"name": "regex", "inputs": {"regex": r"/(?P<site>[a-z]+)_(?P<datetime>\d{4})$"}}
        ],
        "aggregation_facets": ["site"],
    },
}


def held(project, path="out.jsonl", kind="asset"):
    bodies = [json.loads(line)["body"] for line in (project.folder / path).read_text().splitlines()]
    bodies = [each for each in bodies if each["type"] == kind]
    return sorted(each["filename"] for each in bodies) if kind == "asset" else bodies


def other_config(project, path, **config):
    source = {"name": "file_system", "path": path, "workflow": "main"}
    written = {"catalog": "scanner.db", "workflows": {"main": BY_SITE}, "inputs": [source]}
    return project.write(f"{path}.yml", written | config)


@pytest.mark.parametrize("is_trial_first", [True, False])
def test_a_trial_scan_never_reaches_an_output(project, is_trial_first):
    project.write("data/a"), project.write("private/x/secret")
    config = project.configure(outputs=[JSON_LINES])
    if not is_trial_first:
        run(config)
    project.scanner("scan", "private")
    project.write("data/b")
    said = project.scanner("run", "scanner.yml").stderr
    assert all(each in said for each in ("private/x", "scanner forget", "--publish-all"))
    assert held(project) == ["a", "b"]
    assert "secret" not in (project.folder / "out.jsonl").read_text()
    assert held(project, kind="collection")[0]["item_count"] == 2


def test_publish_all_grants_what_is_there_now_and_nothing_later(project):
    project.write("data/a"), project.write("first/b"), project.write("second/c")
    config = project.configure(outputs=[JSON_LINES])
    run(other_config(project, "first"))
    run(config, publish_all=True)
    run(other_config(project, "second"))
    run(config)
    assert held(project) == ["a", "b"]
    project.scanner("forget", "first")
    run(config)
    assert held(project) == ["a"]


def test_an_item_and_collection_that_another_config_shares_show_nothing_of_it(project):
    (
        project.write("data/oban_2000"),
        project.write("private/oban_1950"),
        project.write("private/wick_1"),
    )
    config = project.configure(BY_SITE, outputs=[JSON_LINES])
    run(config)
    alone = (project.folder / "out.jsonl").read_text()
    run(other_config(project, "private"))
    assert project.records("items")["obs.oban"]["asset_count"] == 2
    run(config, resend=["json_lines"])
    assert (project.folder / "out.jsonl").read_text() == alone


def test_configs_that_name_one_output_share_it_until_one_stops(project):
    project.write("data/oban_2000"), project.write("more/oban_1950")
    config = project.configure(BY_SITE, outputs=[JSON_LINES])
    run(other_config(project, "more", outputs=[JSON_LINES]))
    run(config)
    assert held(project) == ["oban_1950", "oban_2000"]
    run(other_config(project, "more"))
    run(config)
    assert held(project) == ["oban_2000"]
    assert held(project, kind="item")[0]["asset_count"] == 1


def test_a_trial_of_a_configs_tree_changes_none_of_its_records(project):
    project.write("data/oban_2000"), project.write("data/embargoed")
    project.configure(BY_SITE | {"categories": [{"label": "hidden", "regex": "embargoed"}]})
    project.run()
    before = project.records("assets")
    assert "left to scanner.yml" in project.scanner("scan", "data").stderr
    assert project.records("assets") == before


@pytest.mark.parametrize(("count", "is_held"), [(100, False), (101, True)])
def test_a_source_that_leaves_the_config_leaves_the_output(project, count, is_held):
    project.write("big.txt", "\n".join(f"/big/{n}" for n in range(count)))
    project.write("small.txt", "/small/a")
    big, small = ({"name": "text_file", "path": name} for name in ("big.txt", "small.txt"))
    run(project.configure(inputs=[big, small], outputs=[JSON_LINES]))
    summary = run(config := project.configure(inputs=[small], outputs=[JSON_LINES]))
    assert (summary.ok, len(held(project))) == (not is_held, 1 + count * is_held)
    assert run(config, allow_deletions=True).ok
    assert (held(project), len(project.assets())) == (["a"], count + 1)


def test_a_mistyped_path_empties_no_output(project):
    project.write("data/a")
    run(project.configure(outputs=[JSON_LINES]))
    assert not run(project.configure(source={"path": "dtaa"}, outputs=[JSON_LINES])).ok
    assert held(project) == ["a"]


def test_a_new_output_gets_nothing_while_hiding_is_held_back(project):
    project.write("listing.txt", "\n".join(f"/d/secret/{n}" for n in range(101)))
    listing = {"name": "text_file", "path": "listing.txt"}
    run(project.configure({}, listing))
    hiding = {"categories": [{"label": "hidden", "regex": "secret"}]}
    assert not run(project.configure(hiding, listing, outputs=[JSON_LINES])).ok
    assert not (project.folder / "out.jsonl").exists()


def test_a_new_rule_hides_an_asset_whose_folder_cannot_be_listed(project):
    project.write("data/a"), project.write("data/secret")
    run(project.configure({}))
    shutil.rmtree(project.folder / "data")
    hiding = {"categories": [{"label": "hidden", "regex": "secret$"}]}
    assert not run(project.configure(hiding, outputs=[JSON_LINES])).ok
    assert held(project) == ["a"]


def test_a_single_file_output_counts_the_changes_that_it_got(project):
    project.write("data/a"), project.write("data/b")
    config = project.configure(outputs=[JSON_LINES | {"namespace": "assets"}])
    counts = [*run(config).sent.values()]
    (project.folder / "data/a").unlink()
    counts += [*run(config).sent.values(), *run(config).sent.values()]
    counts += run(config, resend=[str(project.folder / "out.jsonl")]).sent.values()
    assert counts == [2, 1, 0, 1]
    with pytest.raises(ConfigError, match="Did you mean 'json_lines'"):
        run(config, resend=["jsonlines"])


def test_public_urls_rewrite_locations_and_open_no_file(project):
    names = ("a#1.nc", "b?x.nc", "100%.txt", "c%20d.txt")
    for name in names:
        project.write(f"data/{name}")
    workflow = {"facets": {"extraction_methods": ["checksum"]}}
    run(project.configure(workflow, outputs=[JSON_LINES]))
    urls = {"data": "https://example.org/d/"}
    summary = run(project.configure(workflow, outputs=[JSON_LINES], public_urls=urls))
    assert (summary.opened, summary.changed) == (0, 0)
    text = (project.folder / "out.jsonl").read_text()
    for name in ("a%231.nc", "b%3Fx.nc", "100%25.txt", "c%2520d.txt"):
        assert f'"location":"https://example.org/d/{name}"' in text
    assert str(project.folder) not in text


@pytest.mark.parametrize("take_over", [False, True])
@pytest.mark.parametrize(
    ("path", "cause", "is_allowed"),
    [
        ("data/obs.csv", "files that the run catalogues", False),
        ("listed.csv", "files that the run catalogues", False),
        ("listing.txt", "both an input and an output", False),
        ("descriptions/a.yml", "which the run needs", False),
        ("other.db", "which is a catalog", False),
        ("notes.txt", "Scanner did not write", True),
        ("theirs.jsonl", "overwrite", True),
    ],
)
def test_an_output_replaces_only_what_it_wrote(project, path, cause, is_allowed, take_over):
    for name in ("data/obs.csv", "listed.csv", "notes.txt", "listing.txt"):
        project.write(name, "listed.csv")
    project.write("descriptions/a.yml", {"datasets": ["/x"]})
    theirs = [{"name": "json_lines", "path": "theirs.jsonl"}]
    run(project.configure(catalog="other.db", outputs=theirs))
    inputs = [{"name": "file_system", "path": "data"}, {"name": "text_file", "path": "listing.txt"}]
    run(project.configure(inputs=inputs, item_descriptions="descriptions"))
    outputs = [{"name": "csv", "path": path}]
    config = project.configure(inputs=inputs, item_descriptions="descriptions", outputs=outputs)
    before = (project.folder / path).read_bytes()
    if take_over and is_allowed:
        assert run(config, take_over=True).ok
        assert run(config).ok
        assert (project.folder / path).read_bytes() != before
    else:
        with pytest.raises(ConfigError, match=cause):
            run(config, take_over=take_over)
        assert (project.folder / path).read_bytes() == before


def test_check_and_the_summary_refuse_too(project):
    project.write("data/a"), project.write("notes.json", '{"failed": 1}')
    project.configure(outputs=[{"name": "csv", "path": "notes.json"}])
    assert "would overwrite" in project.scanner("check", "scanner.yml", status=2).stderr
    said = project.scanner("scan", "data", "--summary", "notes.json", status=2).stderr
    assert "--summary would overwrite" in said
    assert not project.catalog.exists()


def test_a_side_file_that_the_config_never_names_is_not_replaced(project):
    pytest.importorskip("scanner_intake_esm")
    project.write("data/a"), project.write("esm.csv", "mine")
    with pytest.raises(ConfigError, match=r"would overwrite .*esm\.csv"):
        run(project.configure(outputs=[{"name": "intake_esm", "path": "esm.json"}]))


def test_a_file_that_another_catalog_took_over_is_not_taken_back(project):
    try:
        os.setxattr(project.write("data/a"), "user.trial", b"")
    except OSError:
        pytest.skip("this file system has no extended attributes")
    run(project.configure(outputs=[JSON_LINES]))
    run(other_config(project, "data", catalog="other.db", outputs=[JSON_LINES]), take_over=True)
    with pytest.raises(ConfigError, match="another catalog"):
        run(project.folder / "scanner.yml")


def test_a_project_folder_that_is_moved_whole_carries_on(project, tmp_path_factory):
    project.write("data/a", "text")
    workflow = {"facets": {"extraction_methods": ["checksum"]}}
    run(project.configure(workflow, {"id": "archive"}, outputs=[JSON_LINES]))
    project.folder = project.folder.rename(tmp_path_factory.mktemp("elsewhere") / "project")
    summary = run(project.folder / "scanner.yml")
    assert (summary.ok, summary.moved, summary.opened, held(project)) == (True, 1, 0, ["a"])
    assert "elsewhere" in (project.folder / "out.jsonl").read_text()


def test_status_leaves_out_an_output_that_no_config_names_any_more(project):
    project.write("data/a")
    run(project.configure(outputs=[JSON_LINES]))
    run(project.configure(outputs=[JSON_LINES | {"path": "new.jsonl"}]))
    outputs = json.loads(project.scanner("status", "--json").stdout)["outputs"]
    assert {each["destination"] for each in outputs} == {str(project.folder / "new.jsonl")}

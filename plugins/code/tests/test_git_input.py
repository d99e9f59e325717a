import os
import re
import shlex
import shutil

import pytest

from scanner_core import storage_at

FIRST = {"Cargo.toml": '[package]\nname = "tides"\nversion = "1.0"\n', "src/a.rs": "fn a() {}\n"}


def configure(project, **options):
    source = {"name": "git", "path": "repo", "workflow": "code"} | options
    project.write("scanner.yml", {"inputs": [source]})


def revisions(project):
    facets = (body["properties"] for body in project.records("items").values())
    return {each["revision"]: each for each in facets}


def test_a_second_revision_indexes_only_its_new_blobs(project, git, commit):
    first = commit(FIRST)
    git("tag", "--annotate", "--message", "One", "release/1")
    second = commit({"Cargo.toml": FIRST["Cargo.toml"].replace("1.0", "2.0")})
    configure(project, revisions=["release/1"])
    assert project.run()["indexed"] == 2
    configure(project, revisions=["release/1", "main"])
    summary = project.run()
    assert (summary["added"], summary["indexed"]) == (2, 1)
    found = {name: (each["commit"], each["version"]) for name, each in revisions(project).items()}
    assert found == {"release/1": (first, "1.0"), "main": (second, "2.0")}


def test_moving_head_on_is_an_ordinary_update(project, git, commit):
    commit(FIRST | {f"src/many/{number}.txt": "same\n" for number in range(1100)})
    configure(project)
    project.run()
    git("rm", "--quiet", "src/many/0.txt")
    moved = commit({"src/a.rs": "fn b() {}\n"})
    summary = project.run()
    counts = [summary[name] for name in ("added", "changed", "removed", "opened", "indexed")]
    # Cargo.toml changes too, since it carries the commit.
    assert counts == [0, 2, 1, 1, 1]
    assert revisions(project)["HEAD"]["commit"] == moved


def test_scan_reads_a_working_tree_as_it_is_and_a_bare_repository_at_head(project, git, commit):
    commit(FIRST)
    git("clone", "--quiet", "--bare", ".", "../bare.git")
    project.write("repo/new.py", "x = 1\n")
    project.scanner(
        "scan", "repo", "bare.git", f"git+file://{project.folder}/repo", "--workflow", "code"
    )
    paths = [body["location"] for body in project.records("assets").values()]
    assert sorted(path.replace(str(project.folder), "") for path in paths) == [
        "/repo/Cargo.toml",
        "/repo/new.py",
        "/repo/src/a.rs",
        "git+file:///bare.git/@HEAD/Cargo.toml",
        "git+file:///bare.git/@HEAD/src/a.rs",
        "git+file:///repo/@HEAD/Cargo.toml",
        "git+file:///repo/@HEAD/src/a.rs",
    ]


def test_any_name_is_one_asset_that_opens_again_and_links_are_passed_over(project, git, commit):
    names = ["a b\n.c", "é.c", os.fsdecode(b"\xff.c"), "-x", "@scope/*.c", ":(top)"]
    (project.folder / "repo/link").symlink_to("-x")
    commit({name: f"file {number}\n" for number, name in enumerate(names)})
    configure(project)
    project.run()
    contents = []
    for body in project.records("assets").values():
        with storage_at(body["location"]).open(body["location"], None) as file:
            contents.append(file.read().decode())
    assert sorted(contents) == [f"file {number}\n" for number in range(len(names))]


@pytest.mark.parametrize("fault", ["revision", "repository"])
def test_what_cannot_be_listed_is_not_removed(project, git, commit, fault):
    commit(FIRST)
    git("tag", "v1")
    configure(project, revisions=["v1", "HEAD"])
    project.run()
    if fault == "revision":
        git("tag", "--delete", "v1")
    else:
        shutil.rmtree(project.folder / "repo/.git")
    message = project.scanner("run", "scanner.yml", status=1).stderr
    assert {"revision": "no commit 'v1'", "repository": "not the top of a Git"}[fault] in message
    assert len(project.records("assets")) == 4
    if fault == "revision":
        assert "take it out of `revisions`" in message
        configure(project, revisions=["HEAD"])
        project.scanner("forget", *shlex.split(re.search("`scanner forget (.*?)`", message)[1]))
        assert not project.run()["notes"]
        assert (list(revisions(project)), project.failures()) == (["HEAD"], [])


def test_a_rerun_from_raw_reads_the_blobs_that_the_revision_still_has(project, commit):
    commit(FIRST)
    configure(project)
    project.run()
    commit({"src/a.rs": "fn b() {}\n"})
    summary = project.summary("rerun", "scanner.yml", "code", "--from", "raw", status=1)
    assert (summary["indexed"], summary["raw_gone"]) == (1, 1)
    assert project.assets()["a.rs"]["properties"]["symbols"][0]["name"] == "a"


def test_a_linked_working_tree_is_read_at_its_own_head(project, git, commit):
    first = commit(FIRST)
    git("worktree", "add", "--quiet", "--detach", "../linked")
    commit({"src/a.rs": "fn b() {}\n"})
    configure(project, path="linked")
    project.run()
    assert revisions(project)["HEAD"]["commit"] == first


def test_a_revision_is_never_an_option(project, commit):
    commit(FIRST)
    configure(project, revisions=["--all"])
    assert "no commit '--all'" in project.scanner("run", "scanner.yml", status=1).stderr


def test_no_hook_or_config_command_runs_even_for_a_missing_blob(project, git, commit):
    commit(FIRST | {".gitattributes": "* filter=own diff=own\n"})
    blob = git("rev-parse", "HEAD:src/a.rs")
    (project.folder / "repo/.git/objects" / blob[:2] / blob[2:]).unlink()
    marker = project.folder / "ran"
    script = project.write("hooks/reference-transaction", f"#!/bin/sh\ntouch {marker}\n")
    script.chmod(0o755)
    commands = "core.fsmonitor core.pager filter.own.smudge diff.own.textconv remote.o.uploadpack"
    settings = dict.fromkeys(commands.split(), script) | {
        "core.hooksPath": script.parent,
        "remote.o.url": project.folder / "repo",
        "remote.o.promisor": "true",
    }
    for name, value in settings.items():
        git("config", name, str(value))
    configure(project)
    project.run(status=1)
    assert not marker.exists()
    assert [each.uri.rpartition("/")[2] for each in project.failures()] == ["a.rs"]
    assert revisions(project)["HEAD"]["name"] == "tides"

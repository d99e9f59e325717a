"""An archivist's questions: a project's licence, its revisions, its dependencies, its contents."""

import hashlib
import json
import random

import pytest

from scanner_builtins.search import Query, open_search
from scanner_code.versions import version_in_tag, version_key
from scanner_core import load_config, run
from scanner_core.testing import run_preset

SPDX = "https://spdx.org/licenses/"
GO = """package tides

import "fmt"

type Command struct {
	Name string
}

func Run(command Command) error {
	if command.Name == "" {
		return fmt.Errorf("no name")
	}
	return nil
}
"""


def tag(id):
    return f"SPDX-License-Identifier: {id}\n"


def scan(project, source, **more):
    config = project.write("scanner.yml", {"inputs": [{"workflow": "code"} | source]} | more)
    return run(load_config(config))


def found(project, facet, namespace="items", sort=(), **query):
    with open_search(project.catalog, namespace) as search:
        records = search.records(search.find(Query(**query)), sort)
        return [record.body["properties"].get(facet) for record in records]


@pytest.mark.parametrize(
    ("files", "own"),
    [
        ({"LICENSE": tag("Apache-2.0"), "templates/LICENSE": tag("AGPL-3.0-only")}, "Apache-2.0"),
        ({"LICENSE-MIT": tag("MIT"), "LICENSE-APACHE": tag("Apache-2.0")}, ["Apache-2.0", "MIT"]),
        ({"COPYING": tag("GPL-3.0"), "COPYING.LESSER": tag("LGPL-3.0")}, "LGPL-3.0-only"),
        ({"COPYING": tag("GPL-2.0"), "DESCRIPTION": "Package: a\nLicense: GPL (>= 2)\n"},
         "GPL-2.0-or-later"),
        ({"LICENSE": tag("BSD-2-Clause"), "package.json": '{"license": "BSD"}'}, "BSD-2-Clause"),
        ({"LICENSES/MIT.txt": tag("MIT")}, "MIT"),
        ({"vendor/LICENSE": tag("MIT"), "LICENSE-zstd": tag("ISC")}, None),
    ],
    ids=range(7),
)  # fmt: skip
def test_a_projects_licence_is_that_of_its_top_folder(files, own):
    [item] = run_preset("code", files | {"a.c": "int a;\n"}).items.values()
    assert item["properties"].get("license") == own
    urls = [SPDX + id for id in own] if isinstance(own, list) else own and SPDX + own
    assert item["properties"].get("codemeta", {}).get("license") == urls


def test_searches_tell_own_from_bundled_and_one_symbol_from_another(project):
    files = {"LICENSE": tag("Apache-2.0"), "templates/agpl": tag("AGPL-3.0-only"), "a.go": GO}
    for name, text in (files | {"go.mod": "module tides\nrequire a.org/moon v1.0.0\n"}).items():
        project.write(f"tides/{name}", text)
    scan(project, {"name": "file_system", "path": "tides"})
    for facets, names in [
        ({"license": "AGPL-3.0-only"}, []),
        ({"licence": "AGPL-3.0-only"}, []),
        ({"licenses": "AGPL-3.0-only"}, ["tides"]),
        ({"dependencies": "pkg:golang/a.org/moon"}, ["tides"]),
    ]:
        assert found(project, "name", facets=facets) == names
    for kind, languages in ("func", []), ("struct", ["Go"]):
        facets = {"symbol": "Command", "symbols.kind": kind}
        assert found(project, "language", "assets", facets=facets) == languages


@pytest.fixture
def releases(git, commit, monkeypatch):
    """Return the commits of four tags. The last is a fix of an old release."""
    commits = {}
    for year, name in enumerate(["v1.9", "v1.10rc1", "v1.10", "v0.9.1"], 2019):
        monkeypatch.setenv("GIT_COMMITTER_DATE", f"{year}-06-01T12:00:00+02:00")
        commits[name] = commit({"a.c": f"int a = {year};\n", "src/b.c": "int b;\n"})
        git("tag", "--annotate", "--message", name, name)
    git("tag", "a-tree", "HEAD^{tree}")
    return commits


def test_revisions_have_a_time_an_order_and_gits_own_ids(project, git, releases):
    scan(project, {"name": "git", "path": "repo", "revisions": ["*"]})
    assert found(project, "version", sort=["version"]) == ["0.9.1", "1.9", "1.10rc1", "1.10"]
    assert found(project, "revision", facets={"latest": "true"}) == ["v1.10"]
    assert found(project, "revision", time="2020") == ["v1.10rc1"]
    items = (body["properties"] for body in project.records("items").values())
    [facets] = [each for each in items if each["revision"] == "v1.10rc1"]
    assert facets.items() >= {
        "name": "repo",
        "datetime": "2020-06-01T10:00:00Z",
        "commit_author": "Test",
        "commit_subject": "Change",
        "commit_parents": [releases["v1.9"]],
        "swhid": f"swh:1:rev:{releases['v1.10rc1']}",
    }.items()  # fmt: skip
    blob = git("rev-parse", "HEAD:src/b.c")
    assert project.assets()["b.c"]["properties"]["swhid"] == f"swh:1:cnt:{blob}"


def test_a_tag_that_is_deleted_leaves_the_catalog(project, git, releases):
    source = {"name": "git", "path": "repo", "revisions": ["v1.*"]}
    scan(project, source)
    git("tag", "--delete", "v1.10")
    assert scan(project, source).removed == 2
    assert found(project, "revision", sort=["-version"]) == ["v1.10rc1", "v1.9"]
    assert found(project, "revision", facets={"latest": "true"}) == ["v1.10rc1"]


def test_a_range_is_its_commits_and_a_pattern_that_matches_nothing_is_reported(project, releases):
    revisions = ["v1.9..v1.10", "refs/heads/*", "v7.*"]
    [problem] = scan(project, {"name": "git", "path": "repo", "revisions": revisions}).problems
    assert "no revision matches 'v7.*'" in problem
    assert set(found(project, "revision")) == {releases["v1.10rc1"], releases["v1.10"], "main"}


def test_versions_sort_as_versions():
    order = "0.9 1.0.dev1 1.0a1 1.0-alpha.2 1.0b2 1.0b10 1.0rc1.dev0 1.0rc1"
    order += " 1.0.0 1.0.post1 1.0.1 1.10 10"
    shuffled = random.Random(1).sample(versions := order.split(), len(versions))
    assert sorted(shuffled, key=version_key) == versions


@pytest.mark.parametrize(
    ("name", "version"),
    [
        ("v1.2", "1.2"),
        ("release/1.2-rc1", "1.2-rc1"),
        ("curl-7_88_1", "7.88.1"),
        ("log4j-2.1", "2.1"),
        ("s3-sync-1.2", "1.2"),
        ("fix-123", None),
        ("2020abc", None),
        ("HEAD~1", None),
        ("main", None),
    ],
)
def test_a_tag_may_hold_a_version(name, version):
    assert version_in_tag(name) == version


def test_a_listing_of_sha1s_gives_languages_symbols_and_metadata(project):
    manifest = '{"name": "tides", "version": "1.0.0", "main": "a.js"}\n'
    sha1s = [hashlib.sha1(text.encode()).hexdigest() for text in (GO, manifest)]
    for sha1, text in zip(sha1s, (GO, manifest), strict=True):
        project.write(f"store/{sha1[:2]}/{sha1[2:4]}/{sha1}", text)
    project.write("sha1s.txt", "\r\n".join([*sha1s, "0" * 40]))
    source = {"name": "content_store", "path": "store", "listing": "sha1s.txt", "shards": [2, 2]}
    scan(project, source | {"workflow": "code_contents"})
    code, package = (project.assets()[sha1]["properties"] for sha1 in sha1s)
    assert code["language"] == "Go"
    assert [each["name"] for each in code["symbols"]] == ["Command", "Name", "Run"]
    assert package["codemeta"]["name"] == "tides"
    assert [each.uri[-40:] for each in project.failures()] == ["0" * 40]
    project.write("sha1s.txt", "a.c\n")
    assert "line 1 is not a SHA-1" in scan(project, source).problems[0]


def test_each_revision_has_a_valid_bill_of_materials_while_it_exists(project, git, commit):
    from cyclonedx.schema import SchemaVersion
    from cyclonedx.validation.json import JsonStrictValidator

    manifest = {"name": "tides", "version": "1", "license": "MIT", "dependencies": {"moon": "^2"}}
    commit({"package.json": json.dumps(manifest), "lib/a.js": f"// {tag('ISC')}"})
    git("tag", "v1")
    git("tag", "v2")
    source = {"name": "git", "path": "repo", "revisions": ["*"]}
    outputs = [{"name": "cyclonedx", "path": "boms"}]
    scan(project, source, outputs=outputs)
    [first, second] = (project.folder / "boms").iterdir()
    (first if '"v1"' in first.read_text() else second).unlink()
    git("tag", "--delete", "v2")
    scan(project, source, outputs=outputs)
    [file] = (project.folder / "boms").iterdir()
    assert JsonStrictValidator(SchemaVersion.V1_6).validate_str(file.read_text()) is None
    bom = json.loads(file.read_text())
    own = bom["metadata"]["component"]
    assert (own["purl"], own["licenses"]) == ("pkg:npm/tides@1", [{"license": {"id": "MIT"}}])
    assert bom["dependencies"] == [{"ref": "project", "dependsOn": ["pkg:npm/moon"]}]
    evidence = {each["name"]: each["evidence"]["licenses"] for each in own["components"]}
    assert evidence["lib/a.js"] == [{"license": {"id": "ISC"}}]

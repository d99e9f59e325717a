"""`scanner scan PATH --workflow code` on folders, and the `revision` aggregator."""

import json
import shutil

FILES = {
    "package.json": '{"name": "tides-js", "license": "ISC", "homepage": "https://example.org"}',
    "pyproject.toml": '[project]\nname = "tides"\nversion = "1.0"\nlicense = "MIT"\n',
    "src/tides.py": "# SPDX-License-Identifier: MIT\ndef height():\n    pass\n" + "\n" * 200,
    "vendor/moon/package.json": '{"name": "moon", "license": "Apache-2.0"}',
    "logo.gif": b"GIF89a\1\0\1\0\0\0\0;",
    ".env": "SECRET=1\n",
}


def write(project, folder, files):
    for name, content in files.items():
        project.write(f"{folder}/{name}", content)


def scan(project, *paths, status=0):
    return project.summary("scan", *paths, "--workflow", "code", "--quiet", status=status)


def items(project):
    return {
        body["properties"]["project"].rpartition("/")[2]: body["properties"]
        for body in project.records("items").values()
    }


def test_a_folder_becomes_one_item_with_its_own_manifests_merged(project):
    write(project, "tides", FILES)
    assert scan(project, "tides")["indexed"] == 5
    spdx = "https://spdx.org/licenses/"
    assert items(project)["tides"] == {
        "project": str(project.folder / "tides"),
        "name": "tides",
        "version": "1.0",
        "version_key": "a1-5",
        "purl": "pkg:pypi/tides@1.0",
        "license": ["MIT", "ISC"],
        "languages": ["Python", "JSON", "TOML"],
        "licenses": ["Apache-2.0", "ISC", "MIT"],
        "codemeta": {
            "@context": "https://w3id.org/codemeta/3.0",
            "type": "SoftwareSourceCode",
            "name": "tides",
            "version": "1.0",
            "license": [f"{spdx}MIT", f"{spdx}ISC"],
            "url": "https://example.org",
        },
    }
    assets = project.assets()
    assert assets["tides.py"]["properties"]["symbols"] == [
        {"name": "height", "kind": "function", "line": 2}
    ]
    assert set(assets["logo.gif"]["properties"]) == {
        "project",
        "sha1",
        "swhid",
        "mimetype",
        "encoding",
    }
    assert project.records("collections")["code"]["summaries"]["licenses"][0] == "Apache-2.0"
    found = project.scanner("search", "licenses=ISC", "--json").stdout
    assert "tides" in found


def test_a_second_copy_of_a_tree_indexes_nothing(project):
    write(project, "one", FILES)
    scan(project, "one")
    shutil.copytree(project.folder / "one", project.folder / "two")
    assert scan(project, "two")["indexed"] == 0
    assert items(project)["two"]["codemeta"] == items(project)["one"]["codemeta"]


def test_only_a_manifest_at_the_top_names_a_project(project):
    manifest = "Metadata-Version: 2.1\nName: tides\n"
    write(project, "unpacked", {"tides-1.0/PKG-INFO": manifest, "tides-1.0/a/b.py": "x = 1"})
    write(project, "wheel", {"tides.dist-info/METADATA": manifest, "tides/a.py": "x = 1"})
    write(project, "site", {"a.dist-info/METADATA": manifest, "b.dist-info/METADATA": manifest})
    write(project, "bundles", {"docs/PKG-INFO": manifest, "src/a.c": "int x;"})
    scan(project, "unpacked", "wheel", "site", "bundles")
    names = {folder: facets.get("name") for folder, facets in items(project).items()}
    assert names == {"unpacked": "tides", "wheel": "tides", "site": "site", "bundles": "bundles"}


def test_a_folder_of_projects_gives_an_item_for_each(project):
    for name in ("sun", "moon"):
        write(project, f"data/{name}", {"package.json": json.dumps({"name": name}), "a/b": "c"})
    steps = [{"name": "project", "inputs": {"depth": 1}}]
    facets = {"extraction_methods": steps, "aggregation_facets": ["project"]}
    project.configure({"facets": facets, "indexers": ["metadata"], "aggregator": "revision"})
    project.run()
    assert {folder: facets["name"] for folder, facets in items(project).items()} == {
        "sun": "sun",
        "moon": "moon",
    }


def test_a_broken_manifest_fails_alone_and_a_large_file_is_skipped(project):
    write(project, "tides", {"package.json": '{"license": "MIT",', "big.js": "var a;\n" * 150_000})
    assert scan(project, "tides", status=1)["failed"] == 1
    assets = project.assets()
    assert assets["package.json"]["properties"]["licenses"] == ["MIT"]
    assert assets["big.js"]["properties"]["skipped"] == {"ctags": "larger than 1,000,000 bytes"}


def test_nothing_that_is_scanned_is_run_or_obeyed(project):
    marker = project.folder / "ran"
    options = f"--languages=-Python\n-o\n{marker}\n"
    files = {
        "setup.py": f"open({str(marker)!r}, 'w')\ndef build():\n    pass\n",
        "a.gemspec": f'system("touch {marker}")\ns.name = "tides"\n',
        ".ctags.d/a.ctags": options,
        "ctags.d/a.ctags": options,
    }
    write(project, ".", files)
    project.environment["HOME"] = str(project.folder)
    scan(project, ".")
    assert project.assets()["setup.py"]["properties"]["symbols"][0]["name"] == "build"
    assert not marker.exists()


def test_a_missing_ctags_gets_one_message_before_any_work(project):
    project.write("tides/a.py", "x = 1")
    project.write("bin/ctags", "#!/bin/sh\necho Exuberant Ctags 5.8\n").chmod(0o755)
    project.environment["PATH"] = str(project.folder / "bin")
    message = project.scanner("scan", "tides", "--workflow", "code", status=2).stderr
    assert message.count("apt-get install universal-ctags") == 1
    assert not project.catalog.exists()

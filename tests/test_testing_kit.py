"""`scanner_core.testing` and `scanner plugins new`."""

import itertools
import json
import re
import subprocess
import sys
import threading
from pathlib import Path

import attrs
import pytest

from scanner_builtins.inputs.file_system import FileSystem
from scanner_core import (
    Aggregator,
    Drop,
    Entry,
    ExtractionMethod,
    Indexer,
    Input,
    Output,
    hookimpl,
    option,
)
from scanner_core.testing import ContractError, check_contract, run_plugin

KINDS = ["input", "extraction_method", "indexer", "aggregator", "output", "row_step", "listener"]
# For each kind, what a run of the README's config on `data/a.txt` shows that its plugin worked.
SIGNS = {
    "input": '"size":6',
    "extraction_method": '"title":"Hello"',
    "indexer": '"lines":1',
    "aggregator": '"largest":6',
    "output": '"filename":"a.txt"',
    "row_step": '"filename":"a.txt"',
    "listener": '"filename":"a.txt"',
}
TICKS = itertools.count()


def plugin(spec, hooks, **members):
    """Make a plugin of functions. It stays in this module, so that it can be pickled."""
    name = f"Plugin{next(TICKS)}"
    for hook, function in hooks.items():
        function.__qualname__ = f"{name}.{hook}"  # By this pluggy knows that it takes `self`.
        members[hook] = hookimpl(function)
    members = {"__doc__": "A trial.", "__module__": __name__} | members
    globals()[name] = attrs.define(slots=False)(type(spec)(name, (spec,), members))
    return globals()[name]()


def method(function, **members):
    return plugin(ExtractionMethod, {"extract": function}, **members)


def listing(function, location="here", **hooks):
    return plugin(Input, {"location": lambda self: location, "list": function} | hooks)


def test_run_plugin_returns_facets_failures_and_what_was_left_out():
    def extract(self, asset, facets):
        if asset.name == "dropped":
            raise Drop
        return {"number": int(asset.read(10)) * int(facets["times"])}

    hooks = {"extract": extract, "reads_facets": lambda self: ["times"]}
    reader = plugin(ExtractionMethod, hooks, reads_content=True)
    files = {"in/good": "21", "bad": b"x", "dropped": ""}
    result = run_plugin(reader, files, workflow={"defaults": {"times": "2"}})
    assert result.facets == {"in/good": {"times": "2", "number": 42}, "bad": {"times": "2"}}
    assert (list(result.failures), result.left_out) == (["bad"], ["dropped"])


def test_a_check_leaves_the_given_folder_as_it_was(project):
    files = [project.write(f"data/a/{name}") for name in "xyz"]
    output = plugin(Output, {"destination": lambda self: "it", "write": lambda self, feed: None})
    check_contract(output, project.folder / "data")
    assert sorted((project.folder / "data/a").iterdir()) == files


def append_only(self, feed):
    self.ids |= {r.id for batch in feed.changes() if not batch.deleted for r in batch.records}


BREACHES = {
    "needs a docstring": lambda: method(lambda self, asset, facets: None, __doc__=None),
    "with @hookimpl": lambda: plugin(ExtractionMethod, {}, extract=lambda self, asset, facets: {}),
    "version 0 of the hooks": lambda: method(lambda self, asset, facets: None, hooks_version=0),
    "absent-library": lambda: method(lambda self, asset, facets: {}, libraries=["absent-library"]),
    "with option": lambda: method(lambda self, asset, facets: None, n=attrs.field(default=1)),
    "connect lazily": lambda: method(
        lambda self, asset, facets: None, lock=attrs.field(init=False, factory=threading.Lock)
    ),
    "reads_content": lambda: method(lambda self, asset, facets: {"n": len(asset.read(999))}),
    "a dict or None": lambda: method(lambda self, asset, facets: ["a"]),
    "must not change a list": lambda: method(lambda self, asset, facets: facets["tags"].append(1)),
    "order of assets": lambda: method(lambda self, asset, facets: {"n": next(TICKS)}),
    "fails on every file": lambda: method(lambda self, asset, facets: 1 / 0),
    "depend on its batch": lambda: plugin(
        Indexer, {"index": lambda self, contents: [{"n": len(contents)} for _ in contents]}
    ),
    "one result for each": lambda: plugin(Indexer, {"index": lambda self, contents: [{}]}),
    "two groups make": lambda: plugin(
        Aggregator, {"aggregate": lambda self, bodies, grouping: [("same", {})]}
    ),
    "credentials": lambda: listing(lambda self, part: [Entry("/a")], "ftp://me:sesame@host/"),
    "the same entries": lambda: listing(lambda self, part: [Entry("/a", tag=next(TICKS))]),
    "below no root": lambda: listing(lambda self, part: [Entry("/a")], roots=lambda self: ["/b"]),
    "stat and list differ": lambda: listing(
        lambda self, part: [Entry("/a", 1)], stat=lambda self, uri: Entry(uri, 2)
    ),
    "cannot list": lambda: FileSystem(path=Path("/no/such/folder")),
    "leave credentials out": lambda: plugin(
        Output,
        {"destination": lambda self: f"db?k={self.key}", "write": lambda self, feed: None},
        key=option("A key.", "sesame", secret=True),
    ),
}


@pytest.mark.parametrize("rule", BREACHES)
def test_a_breach_of_contract_is_named(rule):
    with pytest.raises(ContractError, match=rule):
        check_contract(BREACHES[rule](), workflow={"defaults": {"tags": ["a"]}})


def test_an_output_that_misses_deletions_is_caught():
    hooks = {"destination": lambda self: "it", "write": append_only}
    output = plugin(Output, hooks, ids=set(), namespaces=("assets",))
    with pytest.raises(ContractError, match="after files were deleted"):
        check_contract(output, stored=lambda namespace: output.ids)


@pytest.mark.parametrize(
    ("name", "cause"),
    [("../up", "lower-case"), ("regex", "would clash"), ("taken", "exists already")],
)
def test_a_new_plugin_overwrites_nothing(project, name, cause):
    project.write("scanner-plugin-taken/work.py")
    done = project.scanner("plugins", "new", name, "--kind", "extraction_method", status=2)
    assert cause in done.stderr
    assert [each.name for each in project.folder.rglob("*")] == ["scanner-plugin-taken", "work.py"]


def test_each_new_package_passes_its_own_tests(project):
    for kind in KINDS:
        project.scanner("plugins", "new", f"my_{kind}", "--kind", kind, "--directory", "new")
    sources = " ".join(map(str, project.folder.glob("new/*/src")))
    command = [sys.executable, "-m", "pytest", "-W", "error", "-o", f"pythonpath={sources}", "new"]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    assert "14 passed" in done.stdout


def test_the_packages_that_the_first_release_wrote_still_load_and_pass_their_tests(project):
    for file in Path(__file__).with_name("first_scaffolds").iterdir():
        project.write(f"site/{file.stem}", file.read_text())
    names = {kind: f"Old{kind.title().replace('_', '')}Plugin" for kind in KINDS[:5]}
    imports = "".join(f"from scanner_plugin_old_{k} import {cls}\n" for k, cls in names.items())
    project.install(imports, **{f"{kind}s": {"old": cls} for kind, cls in names.items()})
    shown = json.loads(project.scanner("plugins", "show", "old", "--json").stdout)
    assert {each["kind"]: each["error"] for each in shown} == dict.fromkeys(names)
    command = [sys.executable, "-m", "pytest", "-W", "error", "site"]
    done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
    assert "10 passed" in done.stdout


@pytest.mark.install
def test_a_new_plugin_of_each_kind_installs_lists_and_runs(project):
    def call(*command):
        done = subprocess.run(command, cwd=project.folder, capture_output=True, text=True)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    call(sys.executable, "-m", "venv", "env")
    pip, scanner, tester = (project.folder / "env/bin" / n for n in ("pip", "scanner", "pytest"))
    call(pip, "install", Path(__file__).parents[1], "pytest")
    packages = {kind: f"./scanner-plugin-my-{kind.replace('_', '-')}" for kind in KINDS}
    for kind in KINDS:
        call(scanner, "plugins", "new", f"my_{kind}", "--kind", kind)
    call(pip, "install", *packages.values())
    listed = json.loads(call(scanner, "plugins", "list", "--json"))
    new = {
        (p["kind"], p["name"], p["error"]) for p in listed if p["distribution"] != "scanner-core"
    }
    assert new == {(kind, f"my_{kind}", None) for kind in KINDS}

    project.write("data/a.txt", "Hello\n")
    for kind, package in packages.items():
        assert "2 passed" in call(tester, package)
        readme = (project.folder / package / "README.md").read_text()
        project.write(f"{kind}.yml", re.search(r"```yaml\n(.*?)```", readme, re.DOTALL)[1])
        printed = call(scanner, "run", f"{kind}.yml")
        written = "".join(each.read_text() for each in project.folder.glob("records/*/*"))
        assert SIGNS[kind] in printed + written

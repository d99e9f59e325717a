"""Plugins that are broken, clash or are heavy, and the commands that inspect plugins."""

import json
import re
import subprocess
import sys

import pytest

SOUND = '''
class Mine(ExtractionMethod):
    """Returns one facet."""

    @hookimpl
    def extract(self, asset, facets):
        return {"mine": "yes"}
'''
BROKEN = {
    "No module named 'absent_library'": "import absent_library",
    "SystemExit": "raise SystemExit(3)",
    "has no attribute 'Mine'": "",
    "not a subclass of scanner_core.ExtractionMethod": "class Mine: pass",
    "built for version 2 of the hooks, not 1": SOUND + "    hooks_version = 2",
    "lacks the hook extract": "class Mine(ExtractionMethod): pass",
    "unknown hook 'extrakt'": SOUND + "    @hookimpl\n    def extrakt(self): pass",
    "extract must take (asset, facets)": SOUND.replace("asset, facets", "facets, asset"),
}


def use(project, step="mine"):
    project.write("data/a.txt")
    project.configure({"facets": {"extraction_methods": [step]}}, workers=1)


def plugins(project):
    return json.loads(project.scanner("plugins", "list", "--json").stdout)


@pytest.mark.parametrize(("cause", "source"), BROKEN.items(), ids=range(len(BROKEN)))
def test_a_broken_plugin_is_refused_by_name_with_its_cause(project, cause, source):
    project.install(source, extraction_methods={"mine": "Mine"})
    use(project)
    errors = project.scanner("run", "scanner.yml", status=2).stderr
    assert re.search(r"scanner\.yml:\d+: .*extraction method 'mine' of trial is broken", errors)
    assert cause in errors


def test_a_broken_plugin_is_listed_and_stops_nothing_else(project):
    project.install("import absent_library", inputs={"mine": "Mine"}, commands={"mine": "mine"})
    use(project, "checksum")
    assert project.run()["added"] == 1
    broken = [each for each in plugins(project) if each["distribution"] == "trial"]
    assert ["absent_library" in each["error"] for each in broken] == [True, True]
    assert re.search(r"mine +Broken", project.scanner("--help").stdout)
    assert "absent_library" in project.scanner("mine", "--any", status=2).stderr
    assert "mine" not in project.scanner("schema").stdout.split('"')


def test_a_clash_names_both_sides(project):
    for distribution in ("first", "second"):
        project.install(SOUND, distribution, extraction_methods={"mine": "Mine"})
    use(project)
    assert "first and second both provide" in project.scanner("run", "scanner.yml", status=2).stderr
    sides = {each["name"]: each["error"] for each in plugins(project) if "mine" in each["name"]}
    assert sides == {"first:mine": None, "second:mine": None}


def test_a_plugin_without_options_needs_no_attrs(project):
    project.install(SOUND, extraction_methods={"mine": "Mine"})
    use(project)
    project.run()
    assert project.assets()["a.txt"]["properties"] == {"mine": "yes"}


def test_options_arrive_as_the_types_that_they_declare(project):
    source = '''
        import datetime, decimal, enum

        class Tide(enum.Enum):
            HIGH = "high"

        @attrs.frozen
        class Mine(ExtractionMethod):
            """Shows its options."""

            day: datetime.date = option("A day.")
            tide: Tide = option("A tide.", Tide.HIGH)
            depth: decimal.Decimal = option("A depth.")
            ports: frozenset[int] = option("Some ports.")
            size: Size = option("A size.")

            @hookimpl
            def extract(self, asset, facets):
                values = self.day.year, self.tide.name, self.depth * 2, sum(self.ports), self.size
                return {"seen": " ".join(map(str, values))}
    '''
    project.install(source, extraction_methods={"mine": "Mine"})
    inputs = {"day": "2005-01-05", "depth": "1.10", "ports": [1, 2, 2], "size": "2KiB"}
    use(project, {"name": "mine", "inputs": inputs})
    project.run()
    assert project.assets()["a.txt"]["properties"] == {"seen": "2005 HIGH 2.20 3 2048"}
    assert re.search(r"tide +tide +high +A tide", project.scanner("plugins", "show", "mine").stdout)


def test_a_misspelt_name_gets_the_nearest_one(project):
    assert "Did you mean 'regex'?" in project.scanner("plugins", "show", "regx", status=2).stderr
    assert "Did you mean 'check'?" in project.scanner("chek", status=2).stderr


@pytest.mark.parametrize("arguments", [["--help"], ["plugins", "list"]])
def test_help_and_the_list_import_no_library_but_the_cores_own(arguments):
    code = f"""
import sys
before = set(sys.modules)
from scanner_core.cli.main import invoke, scanner
assert invoke(scanner, {arguments}) == 0
new = [module for name, module in sys.modules.items() if name not in before]
print(*(m.__name__ for m in new if getattr(m, "__file__", None)), file=sys.stderr)
"""
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    imported = {name.partition(".")[0] for name in done.stderr.split()}
    libraries = {name for name in imported - sys.stdlib_module_names if "scanner_" not in name}
    light = {"attr", "attrs", "click", "msgspec", "pluggy", "pyroaring", "stevedore", "yaml"}
    assert "click" in libraries
    assert {name for name in libraries if name[0] != "_"} <= light | {"typing_extensions"}


def test_a_search_imports_none_of_the_code_that_scans(project):
    project.write("data/a.txt", "a")
    project.scanner("scan", "-q", "data")
    project.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = project.scanner("search", "--paths").stderr
    assert "scanner_core.engine.catalog.view" in imported
    assert "scanner_core.engine.workflow.description" not in imported


@pytest.mark.parametrize(
    ("typed", "offered"),
    [
        ("scanner chec", ["check"]),
        ("scanner check --sam", ["--sample"]),
        ("scanner plugins show isod", ["isodate_processor"]),
        ("scanner plugins new x --kind in", ["input", "indexer"]),
        ("scanner chek --sam", []),
    ],
)
def test_bash_completes_commands_options_and_plugins(typed, offered):
    script = (
        f'eval "$(scanner --completion bash)"; COMP_WORDS=({typed}); '
        f"COMP_CWORD={typed.count(' ')}; _scanner_completion scanner; echo ${{COMPREPLY[@]}}"
    )
    path = f"{sys.executable.rpartition('/')[0]}:/usr/bin:/bin"
    done = subprocess.run(
        ["bash", "-c", script], capture_output=True, text=True, env={"PATH": path}
    )
    assert (done.stdout.split(), done.stderr) == (offered, "")

"""The tutorials' commands print what their pages say, and the reference follows the classes."""

import inspect
import os
import re
import runpy
import shutil
import subprocess
import sys
import tomllib
from importlib import import_module
from pathlib import Path

import pytest

from scanner_core.cli import SPECS

DOCS = Path(__file__).parents[1] / "docs"
REFERENCE = runpy.run_path(str(DOCS / "reference/generate.py"))


def blocks(page):
    return re.findall(r"^```(\w+)\n(.*?)^```", (DOCS / page).read_text(), re.DOTALL | re.MULTILINE)


def assert_shows(expected, printed):
    """Each expected line is in some printed one, with any spacing, and `…` for any text."""
    for line in expected.splitlines():
        pattern = ".*".join(map(re.escape, " ".join(line.split()).split("…")))
        assert re.search(pattern, re.sub(" +", " ", printed)), f"{line}\nis not in\n{printed}"


def call(folder, *command, programs=Path(sys.executable).parent):
    environment = os.environ | {"PATH": f"{programs}:{os.environ['PATH']}"}
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def follow(page, folder, **options):
    printed = None
    for language, text in blocks(page):
        if language == "sh":
            printed = call(folder, "bash", "-e", "-c", text, **options)
        elif language == "text":
            assert_shows(text, printed)
    assert printed


@pytest.mark.parametrize("page", ["tutorial.md", "migrating.md"])
def test_a_pages_commands_print_what_it_says(tmp_path, page):
    follow(page, tmp_path)


def test_the_readme_shows_what_its_commands_print(project):
    shutil.copytree(DOCS.parent / "examples", project.folder / "examples")
    [session] = [text for language, text in blocks("../README.md") if language == "console"]
    for command, expected in re.findall(
        r"^\$ scanner (.*)\n((?:[^$].*\n)+)", session, re.MULTILINE
    ):
        done = project.scanner(*command.split(), status=int(command == "audit"))
        assert_shows(expected, done.stdout + done.stderr)
    assert command.startswith("search")


def test_the_extra_all_names_every_package():
    extra = tomllib.loads((DOCS.parent / "pyproject.toml").read_text())["project"]
    named = {each.partition("}/")[2] for each in extra["optional-dependencies"]["all"]}
    files = DOCS.parent.glob("[pc]*/*/pyproject.toml")
    assert named == {str(file.parent.relative_to(DOCS.parent)) for file in files}


@pytest.mark.install
def test_the_plugin_tutorial_works_in_a_new_environment(tmp_path):
    call(tmp_path, sys.executable, "-m", "venv", "env")
    call(tmp_path, "env/bin/pip", "install", DOCS.parent)
    follow("plugin-tutorial.md", tmp_path, programs=tmp_path / "env/bin")


def test_the_python_examples_print_what_their_page_says(tmp_path):
    code, expected = (
        "".join(text for language, text in blocks("python-api.md") if language == wanted)
        for wanted in ("python", "text")
    )
    assert_shows(expected, call(tmp_path, sys.executable, "-c", code))


@pytest.mark.parametrize("kind", REFERENCE["PAGES"])
def test_the_reference_is_not_stale(kind):
    written = REFERENCE["page"](kind).read_text()
    assert written == REFERENCE["text"](kind), "run: python docs/reference/generate.py"


@pytest.mark.parametrize("kind", SPECS)
def test_every_hook_has_docs_on_its_kinds_page(kind):
    hooks = inspect.getmembers(SPECS[kind], lambda each: hasattr(each, "scanner_spec"))
    assert hooks
    for name, hook in hooks:
        assert hook.__doc__, f"the hook {name} needs a docstring"
        assert f"| `{name}(" in REFERENCE["page"](kind).read_text()


@pytest.mark.parametrize("module", REFERENCE["MODULES"])
def test_every_public_name_has_a_reference_entry(module):
    section = REFERENCE["page"]("api").read_text().split(f"\n## `{module}`\n")[1].split("\n## ")[0]
    names = import_module(module).__all__
    assert sorted(re.findall(r"^### `(\w+)`", section, re.MULTILINE)) == sorted(names)
    assert not [name for name in names if not REFERENCE["definition"](module, name)[1]]


def test_the_plugin_api_stays_small():
    files = (DOCS.parent / "core/scanner_core/api").rglob("*.py")
    assert 0 < sum(len(file.read_text().splitlines()) for file in files) <= 2500

"""The `ctags` indexer."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import attrs

from scanner_code.indexers.language import SHARED_SUFFIXES
from scanner_code.indexers.names import significant_part, usual_suffix
from scanner_code.indexers.text import TextIndexer, text_of
from scanner_code.programs import missing
from scanner_core import Content, Facets, ScannerError, Size, hookimpl, option

_NO_OPTION_FILES = ("--quiet", "--options=NONE")
_OPTIONS = (
    "--excmd=number",
    "--fields=Kl",
    "--extras=-{anonymous}",
    "--sort=no",
    "--guess-language-eagerly",
    # Their "symbols" are every key of a data file.
    "--languages=-JSON",
    "-f",
    "-",
)
_TAG = re.compile(r'^([^\t\n]+)\t(\d+)[^\t\n]*\t(\d+);"\t([^\t\n]+)\tlanguage:(\S+)', re.MULTILINE)
_Tag = tuple[str, int, str, str]
"""A name, its line, its kind and the language."""
_ESCAPE = re.compile(r"\\(x[0-9A-F]{2}|.)")
_NOT_DEFINITIONS = {
    "Elm": ("namespace",),
    "Falcon": ("namespace",),
    "Go": ("package", "packageName", "anonMember"),
    "Java": ("package",),
    "Julia": ("unknown",),
    "Kotlin": ("package",),
    "PHP": ("alias",),
    "Python": ("namespace", "unknown"),
    "Rust": ("implementation",),
}
"""The kinds that only refer to what is defined elsewhere, such as `import numpy as np`."""
_JAVASCRIPT_IMPORT = re.compile(r"\s*import\b|[^=]*=\s*(\w+\(|await )?(require|import)\(")


@attrs.define(slots=False)
class Ctags(TextIndexer):
    """Returns `symbols`, each with its name, kind and line, by Universal Ctags."""

    max_size: Size = option("A larger content is recorded as skipped.", 1_000_000)

    hooks_version = 1
    result_version = 2
    needs = ("mimetype", "language")
    libraries = ("Pygments",)

    @hookimpl
    def tool_version(self) -> str:
        return _program()[1]

    @hookimpl
    def variant(self, name: str) -> str:
        return significant_part(name)

    @hookimpl
    def index(self, contents: Sequence[Content]) -> Sequence[Facets]:
        with tempfile.TemporaryDirectory(prefix="scanner-ctags-") as folder:
            names = [_write(folder, number, each) for number, each in enumerate(contents)]
            command = [_program()[0], *_NO_OPTION_FILES, *_OPTIONS, *names]
            done = subprocess.run(command, cwd=folder, capture_output=True, check=False)
        if done.returncode:
            message = done.stderr.decode(errors="replace").strip()[-300:]
            raise ScannerError(f"ctags ended with status {done.returncode}: {message}")
        tags: list[list[_Tag]] = [[] for _ in contents]
        output = done.stdout.decode(errors="replace")
        for name, number, line, kind, language in _TAG.findall(output):
            tags[int(number)].append((name, int(line), kind, language))
        found = map(_definitions, tags, contents)
        return [{"symbols": symbols} if symbols else {} for symbols in found]


def _definitions(tags: list[_Tag], content: Content) -> list[Facets]:
    symbols: dict[tuple[str, int], Facets] = {}
    lines: list[str] = []
    for name, line, kind, language in tags:
        if kind in _NOT_DEFINITIONS.get(language, ()):
            continue
        if language in ("JavaScript", "TypeScript") and kind in ("constant", "variable"):
            lines = lines or text_of(content).split("\n")
            if line <= len(lines) and _JAVASCRIPT_IMPORT.match(lines[line - 1], 0, 300):
                continue
        if "\\" in name:
            name = _ESCAPE.sub(lambda m: m[0].encode().decode("unicode_escape"), name)
        symbols.setdefault((name, line), {"name": name, "kind": kind, "line": line})
    return sorted(symbols.values(), key=lambda symbol: symbol["line"])


def _write(folder: str, number: int, content: Content) -> str:
    """Save a content under a name that starts with its number, and shows its language."""
    part = content.variant
    if not part or part in SHARED_SUFFIXES:
        part = usual_suffix(content.facts.get("language", ""))
    part = re.sub(r"[^\w.+-]", "_", part, flags=re.ASCII)
    if part and part[0] != ".":
        os.mkdir(f"{folder}/{number}")
        part = f"/{part}"
    Path(folder, f"{number}{part}").write_bytes(text_of(content).encode())
    return f"{number}{part}"


@cache
def _program() -> tuple[str, str]:
    """Return the path and version of Universal Ctags. Several other programs are called ctags."""
    for path in filter(None, map(shutil.which, ("ctags-universal", "uctags", "ctags"))):
        done = subprocess.run(
            [path, *_NO_OPTION_FILES, "--version"], capture_output=True, text=True
        )
        if done.stdout.startswith("Universal Ctags"):
            return os.path.abspath(path), done.stdout
    raise missing("Universal Ctags", apt="universal-ctags", brew="universal-ctags")

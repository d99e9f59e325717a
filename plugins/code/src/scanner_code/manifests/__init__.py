"""Translates the manifests of packages to CodeMeta 3. None is ever run."""

import re
from importlib import import_module
from typing import Any, NamedTuple


class Format(NamedTuple):
    translator: str
    ecosystem: str | None
    """The type of its package URL."""
    signs: tuple[str, ...]
    """Patterns that a content with no name must all have, to be taken for this format."""


_JSON = r"\A\s*\{"
_NPM_KEY = r'"(main|bin|exports|scripts|engines|(devD|peerD|d)ependencies)"\s*:'
_CORE_METADATA = Format("python.core_metadata", "pypi", (r"\AMetadata-Version: ",))

FORMATS = {
    "codemeta.json": Format(
        "citation.codemeta_json", None, (_JSON, r'"@context"[^}]{,300}codemeta')
    ),
    "PKG-INFO": _CORE_METADATA,
    "METADATA": _CORE_METADATA,
    "pyproject.toml": Format("python.pyproject", "pypi", (r"^\[(project|tool\.poetry)\]",)),
    "setup.cfg": Format("python.setup_cfg", "pypi", (r"^\[metadata\]", r"^name ?=")),
    "setup.py": Format(
        "setup_py.setup_py", "pypi", (r"^ *(from|import) (setuptools|distutils)", r"\bsetup\(")
    ),
    "DESCRIPTION": Format("r.description", "cran", (r"^Package: ", r"^Title: ", r"^Version: ")),
    "Project.toml": Format("julia.project_toml", None, (r"\A(name|authors) = ", r'^uuid = "')),
    "Cargo.toml": Format("cargo.cargo_toml", "cargo", (r"^\[package\]", r"^name *=")),
    "pom.xml": Format("xml.pom", "maven", (r"\A\s*<", r"<project\b", r"<modelVersion>")),
    ".nuspec": Format("xml.nuspec", "nuget", (r"\A\s*<", r"<package\b", r"<metadata\b", r"<id>")),
    ".gemspec": Format("gemspec.gemspec", "gem", (r"^(\w+ = )?Gem::Specification\.new",)),
    "pubspec.yaml": Format("pubspec.pubspec", "pub", (r"^name: ", r"^environment:", r"^ +sdk: ")),
    "go.mod": Format("go.go_mod", "golang", (r"^module \S+\s*$", r"^(go \d|require )")),
    "composer.json": Format(
        "json.composer_json",
        "composer",
        (
            _JSON,
            r'"name"\s*:\s*"[\w.-]+\\?/',
            r'"(require|autoload)"\s*:\s*\{',
            r'\A(?![\s\S]*"content-hash")',
        ),
    ),
    "package.json": Format(
        "json.package_json",
        "npm",
        (_JSON, r'"name"\s*:', r'"version"\s*:', _NPM_KEY, r'\A(?![\s\S]*"lockfileVersion")'),
    ),
    "CITATION.cff": Format("citation.cff", None, (r"^cff-version: ",)),
}
"""By file name or suffix. Where the manifests of a project disagree, the earlier one wins."""


def manifest_kind(name: str) -> str | None:
    """Return the key of `FORMATS` that a file's name stands for."""
    kind = name[name.rfind(".") :] if name.endswith((".nuspec", ".gemspec")) else name
    return kind if kind in FORMATS else None


def kind_of_text(text: str) -> str | None:
    """Return the key of `FORMATS` that a content with no name looks like."""
    for kind, format in FORMATS.items():
        if all(re.search(sign, text, re.MULTILINE) for sign in format.signs):
            return kind
    return None


def translate(kind: str, data: bytes, text: str) -> dict[str, Any]:
    """Return a manifest's CodeMeta, which is empty if it describes no package."""
    module, _, function = FORMATS[kind].translator.partition(".")
    translator = getattr(import_module(f"{__name__}.{module}"), function)
    # XML declares its own encoding.
    return dict(translator(data if module == "xml" else text))

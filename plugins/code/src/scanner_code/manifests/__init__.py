"""Translates the manifests of packages to CodeMeta 3. None is ever run."""

from importlib import import_module
from typing import Any

_TRANSLATORS = {
    "codemeta.json": "citation.codemeta_json",
    "PKG-INFO": "python.core_metadata",
    "METADATA": "python.core_metadata",
    "pyproject.toml": "python.pyproject",
    "setup.cfg": "python.setup_cfg",
    "Cargo.toml": "cargo.cargo_toml",
    "pom.xml": "xml.pom",
    ".nuspec": "xml.nuspec",
    ".gemspec": "gemspec.gemspec",
    "pubspec.yaml": "pubspec.pubspec",
    "composer.json": "json.composer_json",
    "package.json": "json.package_json",
    "CITATION.cff": "citation.cff",
    "go.mod": "go.go_mod",
}
KINDS = tuple(_TRANSLATORS)
"""File names and suffixes. Where the manifests of a project disagree, the earlier one wins."""


def manifest_kind(name: str) -> str | None:
    """Tell which of `KINDS` a file's name is."""
    kind = name[name.rfind(".") :] if name.endswith((".nuspec", ".gemspec")) else name
    return kind if kind in _TRANSLATORS else None


def translate(kind: str, data: bytes, text: str) -> dict[str, Any]:
    """Give a manifest's CodeMeta, which is empty if it describes no package."""
    module, _, function = _TRANSLATORS[kind].partition(".")
    translator = getattr(import_module(f"{__name__}.{module}"), function)
    # XML says for itself how it is encoded.
    return dict(translator(data if module == "xml" else text))

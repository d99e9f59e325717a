"""Rust's Cargo.toml."""

import tomllib
from typing import Any

from scanner_code.manifests.codemeta import Document, document, mapping, platform, texts
from scanner_code.manifests.requirements import requirements


def cargo_toml(source: str) -> Document:
    top = tomllib.loads(source)
    shared = mapping(top.get("workspace"))
    fields = _inheriting(top, shared, "package") or mapping(shared.get("package"))
    get = fields.get
    tables = (top, *mapping(top.get("target")).values())
    return document(
        fields,
        # Older crates write `MIT/Apache-2.0`.
        license=[each if "://" in each else each.split("/") for each in texts(get("license"))],
        author=get("authors"),
        url=get("homepage"),
        codeRepository=get("repository"),
        softwareHelp=get("documentation"),
        runtimePlatform=platform("Rust", get("rust-version")),
        softwareRequirements=requirements(
            "cargo", [_inheriting(each, shared, "dependencies") for each in tables]
        ),
    )


def _inheriting(own: Any, workspace: dict[str, Any], table: str) -> dict[str, Any]:
    """Return a table with the workspace's value for each required `workspace = true`."""
    shared = mapping(workspace.get(table))
    return {
        key: shared.get(key) if get("workspace") and not get("optional") else value
        for key, value in mapping(mapping(own).get(table)).items()
        for get in [mapping(value).get]
    }

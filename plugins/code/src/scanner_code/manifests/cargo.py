"""Rust's Cargo.toml."""

import tomllib

from scanner_code.manifests.codemeta import Document, document, mapping, text, texts


def cargo_toml(source: str) -> Document:
    top = tomllib.loads(source)
    shared = mapping(mapping(top.get("workspace")).get("package"))
    fields = {
        key: shared.get(key) if mapping(value).get("workspace") else value
        for key, value in (mapping(top.get("package")) or shared).items()
    }
    get = fields.get
    rust = text(get("rust-version"))
    return document(
        name=get("name"),
        version=get("version"),
        description=get("description"),
        keywords=get("keywords"),
        # Older crates write `MIT/Apache-2.0`.
        license=[each if "://" in each else each.split("/") for each in texts(get("license"))],
        author=get("authors"),
        url=get("homepage"),
        codeRepository=get("repository"),
        softwareHelp=get("documentation"),
        runtimePlatform=rust and f"Rust {rust}",
        softwareRequirements=top.get("dependencies"),
    )

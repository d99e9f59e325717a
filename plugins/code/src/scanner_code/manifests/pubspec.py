"""Dart's pubspec.yaml."""

from scanner_code.manifests.codemeta import Document, document
from scanner_code.manifests.parsing import yaml_mapping


def pubspec(source: str) -> Document:
    get = yaml_mapping(source).get
    return document(
        name=get("name"),
        version=get("version"),
        description=get("description"),
        keywords=[get("topics"), get("keywords")],
        license=get("license"),
        author=[get("author"), get("authors")],
        url=get("homepage"),
        codeRepository=get("repository"),
        issueTracker=get("issue_tracker"),
        softwareHelp=get("documentation"),
        softwareRequirements=get("dependencies"),
    )

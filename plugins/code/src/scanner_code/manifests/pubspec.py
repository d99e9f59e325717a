"""Dart's pubspec.yaml."""

from scanner_code.manifests.codemeta import Document, document, mapping, platform
from scanner_code.manifests.parsing import yaml_mapping
from scanner_code.manifests.requirements import requirements


def pubspec(source: str) -> Document:
    get = (top := yaml_mapping(source)).get
    return document(
        top,
        keywords=[get("topics"), get("keywords")],
        author=[get("author"), get("authors")],
        url=get("homepage"),
        codeRepository=get("repository"),
        issueTracker=get("issue_tracker"),
        softwareHelp=get("documentation"),
        runtimePlatform=platform("Dart", mapping(get("environment")).get("sdk")),
        softwareRequirements=requirements("pub", get("dependencies")),
    )

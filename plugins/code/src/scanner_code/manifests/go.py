"""Go's go.mod."""

import re

from scanner_code.manifests.codemeta import Document, document, platform, text
from scanner_code.manifests.requirements import requirements

_FORGES = ("github.com", "bitbucket.org", "codeberg.org")
"""Hosts where the first two segments of a path name the repository."""


def go_mod(source: str) -> Document:
    directives: dict[str, list[str]] = {}
    block: list[str] = []
    for line in source.splitlines():
        code, _, comment = line.partition("//")
        words = re.findall(r'[()]|[^\s()"`]+', code)
        if words[-1:] == ["("]:
            block = words[:1]
        elif words[-1:] == [")"]:
            block = []
        elif words and comment.partition(";")[0].strip() != "indirect":
            verb, *arguments = block + words
            directives.setdefault(verb, []).append(" ".join(arguments))
    name = text(directives.get("module"))
    path = (name or "").split("/")
    return document(
        name=name,
        codeRepository=f"https://{'/'.join(path[:3])}" if path[0] in _FORGES else None,
        runtimePlatform=platform("Go", directives.get("go")),
        softwareRequirements=requirements("golang", directives.get("require")),
    )

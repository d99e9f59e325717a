"""Go's go.mod."""

from scanner_code.manifests.codemeta import Document, document, text

_FORGES = ("github.com", "bitbucket.org", "codeberg.org")
"""Hosts where the first two segments of a path name the repository."""


def go_mod(source: str) -> Document:
    directives: dict[str, list[str]] = {}
    block: list[str] = []
    for line in source.splitlines():
        words = line.partition("//")[0].replace("(", " ( ").replace('"', "").split()
        if words[-1:] == ["("]:
            block = words[:1]
        elif words == [")"]:
            block = []
        elif words and "// indirect" not in line:
            verb, *arguments = block + words
            directives.setdefault(verb, []).append(" ".join(arguments))
    name, go = text(directives.get("module")), text(directives.get("go"))
    path = (name or "").split("/")
    return document(
        name=name,
        codeRepository=f"https://{'/'.join(path[:3])}" if path[0] in _FORGES else None,
        runtimePlatform=go and f"Go {go}",
        softwareRequirements=directives.get("require"),
    )

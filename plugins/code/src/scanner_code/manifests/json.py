"""npm's package.json and Composer's composer.json."""

import re
from typing import Any

from scanner_code.manifests.codemeta import Document, document, mapping, platform, text
from scanner_code.manifests.parsing import json_object
from scanner_code.manifests.requirements import requirements

_SHORTHAND = re.compile(r"(?:(github|gitlab|bitbucket|gist):)?([\w.-]+(?:/[\w.-]+)?)(#\S*)?")
_HOSTS = {"gitlab": "gitlab.com", "bitbucket": "bitbucket.org", "gist": "gist.github.com"}


def package_json(source: str) -> Document:
    get = (top := json_object(source)).get
    return document(
        top,
        license=[get("license"), get("licenses")],
        author=[get("author"), get("authors")],
        contributor=get("contributors"),
        maintainer=get("maintainers"),
        url=get("homepage"),
        codeRepository=_repository(get("repository")),
        issueTracker=get("bugs"),
        runtimePlatform=platform("Node.js", mapping(get("engines")).get("node")),
        softwareRequirements=requirements("npm", get("dependencies")),
    )


def composer_json(source: str) -> Document:
    get = (top := json_object(source)).get
    support, needs = mapping(get("support")), get("require")
    return document(
        top,
        author=get("authors"),
        url=get("homepage"),
        codeRepository=support.get("source"),
        issueTracker=support.get("issues"),
        softwareHelp=support.get("docs"),
        runtimePlatform=platform("PHP", mapping(needs).pop("php", None)),
        softwareRequirements=requirements("composer", needs),
    )


def _repository(value: Any) -> Any:
    """Expand npm's `user/name` and `gitlab:user/name`."""
    short = _SHORTHAND.fullmatch(text(mapping(value).get("url", value)) or "")
    if short and (short[1] or "/" in short[2]):
        return (
            f"git+https://{_HOSTS.get(short[1], 'github.com')}/{short[2].removesuffix('.git')}.git"
        )
    return value

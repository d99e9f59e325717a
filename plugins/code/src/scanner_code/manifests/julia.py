"""Julia's Project.toml."""

import tomllib

from scanner_code.manifests.codemeta import Document, document, mapping, platform
from scanner_code.manifests.requirements import requirements


def project_toml(source: str) -> Document:
    get = (top := tomllib.loads(source)).get
    ranges = mapping(get("compat"))
    needs = {name: ranges.get(name) for name in mapping(get("deps"))}
    return document(
        top,
        author=get("authors"),
        runtimePlatform=platform("Julia", ranges.get("julia")),
        # Julia's package URLs need the UUID, so a search could not spell them from a name.
        softwareRequirements=requirements(None, needs),
    )

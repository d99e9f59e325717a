"""R's DESCRIPTION."""

import re
from email.parser import HeaderParser

from scanner_code.manifests.codemeta import Document, document, platform
from scanner_code.manifests.requirements import requirements

_DEPENDENCY = re.compile(r"([\w.]+)\s*(?:\(([^)]*)\))?")
_LICENSE_FILE = re.compile(r"\+?\s*file LICEN[SC]E")
_GNU = re.compile(r"([AL]?GPL)\s*(?:-|\(\s*(>=|==)\s*)(\d)(\.\d)?\s*\)?")


def description(source: str) -> Document:
    headers = HeaderParser().parsestr(source.lstrip())
    fields = {name: " ".join(value.split()) for name, value in headers.items()}
    if "Package" not in fields:
        return {}
    get = fields.get
    needs = dict(_DEPENDENCY.findall(f"{get('Depends', '')},{get('Imports', '')}"))
    choices = _LICENSE_FILE.sub("", get("License", "")).split("|")
    return document(
        name=get("Package"),
        version=get("Version"),
        description=get("Description") or get("Title"),
        license=[_spdx_spelling(choice.strip()) for choice in choices],
        maintainer=get("Maintainer"),
        url=re.split(r"[,\s]+", get("URL", "")),
        issueTracker=get("BugReports"),
        runtimePlatform=platform("R", needs.pop("R", None)),
        softwareRequirements=requirements("cran", needs),
    )


def _spdx_spelling(name: str) -> str:
    if gnu := _GNU.fullmatch(name):
        return f"{gnu[1]}-{gnu[3]}{gnu[4] or '.0'}-{'or-later' if gnu[2] == '>=' else 'only'}"
    return name.replace("_", "-")

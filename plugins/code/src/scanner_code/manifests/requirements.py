"""Dependencies as CodeMeta nodes, each with a name, a version range and a package URL."""

import re
from collections.abc import Iterator
from typing import Any

from scanner_code.manifests.codemeta import Document, each, mapping, text, texts, unique

_PEP_508 = re.compile(r"([A-Za-z0-9][\w.-]*)\s*(?:\[[^]]*\])?\s*\(?([^;@()]*)")
_NAME_AND_RANGE = re.compile(r"([^\s<>=!~(]+)\s*(.*)", re.DOTALL)
_NPM_ALIAS = re.compile(r"npm:(@?[^@]+)@?(.*)")
_NOT_A_RANGE = re.compile(r"[:/]")
"""npm and Composer also accept a URL or a path in the place of a range."""


def requirements(ecosystem: str | None, value: Any) -> list[Document]:
    """Read strings, and mappings of names to ranges or to tables as Cargo and Poetry have them.

    `ecosystem` is the type of the package URLs.
    """
    nodes = []
    for name, wanted in _names_and_ranges(ecosystem, value):
        if alias := _NPM_ALIAS.fullmatch(wanted):
            name, wanted = alias.groups()
        node = {
            "type": "SoftwareApplication",
            "name": name,
            "version": None if _NOT_A_RANGE.search(wanted) else wanted.strip(),
            "identifier": package_url(ecosystem, name),
        }
        nodes.append({term: value for term, value in node.items() if value})
    return unique(nodes)


def package_url(ecosystem: str | None, name: str, version: str | None = None) -> str | None:
    """Return a package's purl, or None if the name cannot be that of a package."""
    from packageurl import PackageURL

    namespace, _, short = name.rpartition(":" if ecosystem == "maven" else "/")
    # Composer's `ext-json` is a part of PHP.
    lacks_namespace = ecosystem in ("maven", "composer") and not namespace
    if not (ecosystem and short) or lacks_namespace or re.search(r"[^\w@./:+~-]", name):
        return None
    return PackageURL(ecosystem, namespace or None, short, version).to_string()


def _names_and_ranges(ecosystem: str | None, value: Any) -> Iterator[tuple[str, str]]:
    pattern = _PEP_508 if ecosystem == "pypi" else _NAME_AND_RANGE
    for one in each(value):
        for line in texts(one):
            if found := pattern.match(line):
                yield found[1], found[2]
        for name, wanted in mapping(one).items():
            get = mapping(wanted).get
            if name and not get("optional"):
                yield text(get("package")) or name, text(get("version", wanted)) or ""

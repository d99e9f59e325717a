"""Python's PKG-INFO and METADATA, pyproject.toml and setup.cfg."""

import configparser
import re
import tomllib
from email.header import decode_header, make_header
from email.parser import HeaderParser
from itertools import pairwise, zip_longest
from typing import Any

from scanner_code.manifests.codemeta import (
    Document,
    document,
    mapping,
    people,
    platform,
    text,
    texts,
)
from scanner_code.manifests.requirements import requirements

_LINKS = {
    "url": ("homepage", "home"),
    "codeRepository": ("repository", "source", "sourcecode", "code", "github"),
    "issueTracker": ("issues", "bugs", "issue", "tracker", "issuetracker", "bugtracker"),
    "softwareHelp": ("documentation", "docs"),
    "downloadUrl": ("download",),
    "releaseNotes": ("changelog", "changes", "whatsnew", "history", "releasenotes"),
}
_MAILBOX = re.compile(r'(?:"[^"]*"|[^,])+')
_OF_EXTRA = re.compile(r";.*\bextra\b")


def core_metadata(source: str) -> Document:
    headers = HeaderParser().parsestr(source.lstrip())
    # Other tools call their files METADATA too.
    if "Metadata-Version" not in headers:
        return {}
    links = [each.partition(",")[::2] for each in headers.get_all("Project-URL", [])]
    return _package(
        {},
        [("homepage", headers["Home-page"]), ("download", headers["Download-URL"]), *links],
        headers.get_all("Classifier"),
        name=headers["Name"],
        version=headers["Version"],
        description=headers["Summary"],
        keywords=_keywords(headers["Keywords"]),
        license=headers["License-Expression"] or headers["License"],
        author=_people(headers["Author"], headers["Author-email"]),
        maintainer=_people(headers["Maintainer"], headers["Maintainer-email"]),
        runtimePlatform=headers["Requires-Python"],
        softwareRequirements=[
            each for each in headers.get_all("Requires-Dist", []) if not _OF_EXTRA.search(each)
        ],
    )


def pyproject(source: str) -> Document:
    top = tomllib.loads(source)
    poetry = mapping(mapping(top.get("tool")).get("poetry"))
    python = mapping(poetry.get("dependencies")).pop("python", None)
    own = [(key, poetry.get(key)) for key in ("homepage", "repository", "documentation")]
    get = (fields := poetry | mapping(top.get("project"))).get
    return _package(
        fields,
        [*own, *mapping(get("urls")).items()],
        get("classifiers"),
        license=get("license"),
        author=get("authors"),
        maintainer=get("maintainers"),
        runtimePlatform=get("requires-python", python),
        softwareRequirements=get("dependencies"),
    )


def setup_cfg(source: str) -> Document:
    parser = configparser.ConfigParser(interpolation=None, strict=False, allow_no_value=True)
    try:
        parser.read_string(source)
    except configparser.Error as error:
        raise ValueError(" ".join(str(error).split())) from error
    if not parser.has_section("metadata"):
        return {}
    fields = {
        key.replace("-", "_"): value
        for section in ("metadata", "options")
        for key, value in (parser.items(section) if parser.has_section(section) else ())
        # These point at code or at another file.
        if value and not value.startswith(("attr:", "file:"))
    }
    links = (line.partition("=")[::2] for line in _listed(fields.get("project_urls", "")))
    lists = {
        "project_urls": dict(links),
        "classifiers": _listed(fields.get("classifiers") or fields.get("classifier", "")),
        "install_requires": _listed(fields.get("install_requires", ""), ";"),
    }
    return setuptools_package(fields | lists)


def setuptools_package(fields: dict[str, Any]) -> Document:
    """Translate the arguments of `setup()`, which setup.cfg has too."""
    get = fields.get
    links = mapping(get("project_urls")).items()
    needs = [line for each in texts(get("install_requires")) for line in each.splitlines()]

    def joined(name: str) -> str:
        return ", ".join(texts(get(name)))

    return _package(
        fields,
        [("homepage", get("url") or get("home_page")), ("download", get("download_url")), *links],
        get("classifiers"),
        description=get("description") or get("summary"),
        keywords=_keywords(joined("keywords").replace("\n", ",")),
        license=get("license_expression") or get("license"),
        author=_people(joined("author"), joined("author_email")),
        maintainer=_people(joined("maintainer"), joined("maintainer_email")),
        runtimePlatform=get("python_requires"),
        softwareRequirements=[each.partition(" #")[0] for each in needs],
    )


def _listed(value: str, separator: str = ",") -> list[str]:
    return [each.strip() for each in value.split("\n" if "\n" in value else separator)]


def _package(
    manifest: dict[str, Any], links: list[tuple[str, Any]], classifiers: Any, **fields: Any
) -> Document:
    links = [(re.sub(r"[\W_]", "", label.lower()), link) for label, link in links]
    for term, labels in _LINKS.items():
        fields[term] = [link for wanted in labels for label, link in links if label == wanted]
    fields["runtimePlatform"] = platform("Python", fields["runtimePlatform"])
    fields["softwareRequirements"] = requirements("pypi", fields["softwareRequirements"])
    if not document(license=fields["license"]):
        named = [each for each in texts(classifiers) if each.startswith("License ::")]
        fields["license"] = [
            name for each in named if (name := each.rpartition("::")[2].strip()) != "OSI Approved"
        ]
    return document(manifest, **fields)


def _keywords(value: str | None) -> Any:
    return value.split() if value and "," not in value else value


def _people(names: str | None, emails: str | None) -> list[Document]:
    """Join the two fields. The second may hold bare addresses, or `Name <address>` of its own."""
    name = text(_decoded(names))
    boxes = people(_MAILBOX.findall(_decoded(emails)))
    # In `Acme, Inc. <a@acme.example>`, the comma is no delimiter.
    for first, second in pairwise(boxes):
        if "email" not in first and "name" in first and "name" in second:
            second["name"] = f"{first.pop('name')}, {second['name']}"
    if not name:
        return boxes
    bare = [box for box in boxes if "name" not in box and "email" in box]
    listed = re.split(r"\s*,\s*(?:and\s+)?|\s+(?:and|&)\s+", name)
    if len(listed) != len(bare) and not all(len(each.split()) > 1 for each in listed):
        listed = [name]
    named = [box for box in boxes if "name" in box and "email" in box]
    listed = [each for each in listed if each not in [box["name"] for box in named]]
    return [(box or {}) | {"name": each} for each, box in zip_longest(listed, bare)] + named


def _decoded(header: str | None) -> str:
    """Undo the `=?utf-8?q?...?=` of mail, which some build tools write."""
    if header and header.isascii() and "=?utf-8?" in header.lower():
        return str(make_header(decode_header(header)))
    return header or ""

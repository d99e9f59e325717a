"""Maven's pom.xml and NuGet's nuspec."""

import re
from typing import TYPE_CHECKING

from scanner_code.manifests.codemeta import Document, document
from scanner_code.manifests.requirements import requirements
from scanner_core import parse_xml

if TYPE_CHECKING:
    from lxml.etree import _Element

_PROPERTY = re.compile(r"\$\{([^${}]+)\}")


def pom(data: bytes) -> Document:
    root = parse_xml(data)
    properties = {
        str(each.tag).rpartition("}")[2]: _text(each, ".")
        for each in root.iterfind(_anywhere("properties/*"))
    }
    for name in ("groupId", "artifactId", "version", "name", "url"):
        parent = properties[f"project.parent.{name}"] = _text(root, f"parent/{name}")
        own = _text(root, name) or (parent if name in ("groupId", "version") else "")
        properties |= dict.fromkeys((f"project.{name}", f"pom.{name}", name), own)

    def filled(value: str) -> str:
        """Put in the properties of this file. A value that needs another file's is unknown."""
        for _ in range(3):
            value = _PROPERTY.sub(
                lambda found: properties.get(found[1], "")[:200] or found[0], value
            )
            if "${" not in value or len(value) > 10_000:
                break
        return "" if "${" in value else value

    def get(path: str, element: "_Element" = root) -> str:
        return filled(_text(element, path))

    def listed(path: str, **paths: str) -> list[dict[str, str]]:
        found = root.iterfind(_anywhere(path))
        return [{key: get(inner, each) for key, inner in paths.items()} for each in found]

    person = {"name": "name", "email": "email", "url": "url", "affiliation": "organization"}
    needs = {"group": "groupId", "name": "artifactId", "version": "version", "scope": "scope"}
    group, artifact = filled(properties["project.groupId"]), get("artifactId")
    return document(
        name=get("name") or artifact,
        identifier=f"{group}:{artifact}" if group and artifact else None,
        version=filled(properties["project.version"]),
        description=get("description"),
        license=listed("licenses/license", name="name", url="url"),
        author=[
            each | {"name": each["name"] or each["handle"]}
            for each in listed("developers/developer", handle="id", **person)
        ],
        contributor=listed("contributors/contributor", **person),
        url=get("url"),
        codeRepository=[get("scm/url"), re.sub(r"^scm:\w+:", "", get("scm/connection"))],
        issueTracker=get("issueManagement/url"),
        continuousIntegration=get("ciManagement/url"),
        softwareRequirements=requirements(
            "maven",
            [
                f"{each['group']}:{each['name']} {each['version']}"
                for each in listed("dependencies/dependency", optional="optional", **needs)
                if each["scope"] != "test" and each["optional"] != "true"
            ],
        ),
    )


def nuspec(data: bytes) -> Document:
    if (root := parse_xml(data).find("{*}metadata")) is None:
        return {}

    def get(path: str) -> str:
        return _settled(_text(root, path))

    return document(
        name=get("id") or get("title"),
        version=get("version"),
        description=get("description") or get("summary"),
        keywords=re.split(r"[\s,;]+", get("tags")),
        # Beside the newer element, `licenseUrl` is only a stand-in for old clients.
        license=get("license[@type='expression']" if get("license") else "licenseUrl"),
        author=get("authors").split(","),
        url=get("projectUrl"),
        codeRepository=[each.get("url") for each in root.iterfind("{*}repository")],
        releaseNotes=get("releaseNotes"),
        softwareRequirements=requirements(
            "nuget",
            [
                f"{name} {_settled(each.get('version', ''))}"
                for each in root.iter("{*}dependency")
                if (name := _settled(each.get("id", "")))
            ],
        ),
    )


def _settled(value: str) -> str:
    """Leave out a value with a token, such as `$version$`, that NuGet fills in when it packs."""
    return "" if re.search(r"\$\w+\$", value) else value


def _anywhere(path: str) -> str:
    """Make a path hold in any namespace."""
    return "/".join(step if step in ".*" else f"{{*}}{step}" for step in path.split("/"))


def _text(element: "_Element", path: str) -> str:
    return " ".join((element.findtext(_anywhere(path)) or "").split())

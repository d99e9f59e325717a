"""The files that are written to be cited: CITATION.cff and codemeta.json."""

from typing import Any

from scanner_code.manifests.codemeta import (
    HEADING,
    Document,
    document,
    each,
    mapping,
    text,
    texts,
    url,
)
from scanner_code.manifests.parsing import json_object, yaml_mapping
from scanner_code.manifests.requirements import requirements

_RENAMED = {
    "@id": "id",
    "@type": "type",
    "contIntegration": "continuousIntegration",
    "embargoDate": "embargoEndDate",
    "creator": "author",
}
"""JSON-LD's keywords, and the terms of CodeMeta 2, as CodeMeta 3 has them."""


def cff(source: str) -> Document:
    get = (top := yaml_mapping(source)).get
    listed = [mapping(one) for one in each(get("identifiers"))]
    doi = text([get("doi"), [one.get("value") for one in listed if one.get("type") == "doi"]])
    return document(
        top,
        name=get("title"),
        description=get("abstract"),
        license=get("license") or get("license-url"),
        author=[_cff_person(one) for one in each(get("authors"))],
        maintainer=[_cff_person(one) for one in each(get("contact"))],
        identifier=doi and (doi if "://" in doi else f"https://doi.org/{doi}"),
        datePublished=get("date-released"),
        url=get("url"),
        codeRepository=get("repository-code"),
        downloadUrl=get("repository-artifact"),
    )


def codemeta_json(source: str) -> Document:
    """Keep every term, and put the commonest in the shape that other manifests' have."""
    given = _renamed(json_object(source))
    given.pop("@context", None)
    tidy = document(**{term: given.get(term) for term in ("name", "version", "keywords")})
    if given.get("author"):
        given["author"] = [
            one if isinstance(one, dict) else {"type": "Person", "name": text(one)}
            for one in each(given["author"])
        ]
    if all(isinstance(one, str) for one in each(given.get("license"))):
        tidy |= document(license=given.get("license"))
    if needs := given.get("softwareRequirements"):
        given["softwareRequirements"] = list(each([_requirement(one) for one in each(needs)]))
    tidy.pop("type", None)
    return HEADING | given | tidy if given else {}


def _requirement(value: Any) -> Any:
    """Make a node of plain text, which a JSON-LD processor would take for a broken URL."""
    if (
        isinstance(value, dict)
        and value
        and all(key.isdigit() or key == "SystemRequirements" for key in value)
    ):
        # R's codemetar writes the list as an object with numbered keys.
        return [_requirement(one) for one in value.values()]
    return value if isinstance(value, dict) or url(value) else requirements(None, value)


def _cff_person(value: Any) -> Any:
    if not isinstance(value, dict):
        return value
    family = " ".join(texts([value.get("name-particle"), value.get("family-names")]))
    is_entity = "name" in value and not family
    return value | {
        "type": "Organization" if is_entity else "Person",
        "id": value.get("orcid"),
        "name": value.get("name") or (None if family else value.get("alias")),
        "givenName": value.get("given-names"),
        "familyName": family,
        "url": value.get("website"),
    }


def _renamed(value: Any) -> Any:
    if isinstance(value, dict):
        return {
            _RENAMED.get(key, key) if _RENAMED.get(key) not in value else key: _renamed(inner)
            for key, inner in value.items()
            if inner is not None
        }
    return [_renamed(inner) for inner in value] if isinstance(value, list) else value

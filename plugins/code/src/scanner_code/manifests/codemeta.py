"""CodeMeta from the loose values of manifests. What is unusable is left out, field by field."""

import re
from collections.abc import Callable, Iterable, Iterator
from typing import Any

from scanner_code.licenses.spdx import expression_ids

Document = dict[str, Any]

HEADING = {"@context": "https://w3id.org/codemeta/3.0", "type": "SoftwareSourceCode"}
SPDX = "https://spdx.org/licenses/"

_URL = re.compile(r"[a-z][a-z0-9+.-]{0,30}://[^\s<>]+", re.IGNORECASE)
_EMAIL = re.compile(r"<\s*([^<>\s@]+@[^<>\s]+)\s*>|(?<!\S)([^<>()\s/@]+@[^<>()\s]+)")
_LINK = re.compile(r"[(<]\s*((?:https?://|www\.)[^()<>\s]+)\s*[)>]")
_SPDX_URL = re.compile(r"https?://spdx\.org/licenses/(.+?)(?:\.html|\.json)?")
_DEFINITE = re.compile(r"\d|\b(MIT|ISC|Unlicense)\b")
_PLACEHOLDERS = ("", "UNKNOWN")
_SPELT_ALIKE = ("name", "version", "description", "keywords", "license")


def document(manifest: dict[str, Any] | None = None, /, **fields: Any) -> Document:
    """Return the terms that have a usable value, with those that the manifest spells alike."""
    fields = {term: mapping(manifest).get(term) for term in _SPELT_ALIKE} | fields
    found = _filled({term: (_TERMS.get(term) or text)(value) for term, value in fields.items()})
    return HEADING | found if found else {}


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def each(value: Any) -> Iterator[Any]:
    """Return the members of a list, however nested, or a lone value."""
    if isinstance(value, list | tuple):
        for member in value:
            yield from each(member)
    elif value is not None:
        yield value


def texts(value: Any) -> list[str]:
    found = (str(one).strip() for one in each(value) if type(one) in (str, int, float))
    return unique(one for one in found if one not in _PLACEHOLDERS)


def text(value: Any) -> str | None:
    return next(iter(texts(value)), None)


def urls(value: Any) -> list[str]:
    full = (f"http://{one}" if one.startswith("www.") else one for one in _addresses(value))
    return [one for one in full if _URL.fullmatch(one)]


def url(value: Any) -> str | None:
    return next(iter(urls(value)), None)


def repository(value: Any) -> str | None:
    """Also read the `git@host:path` of scp."""
    given = _addresses(value)
    return url([re.sub(r"^([\w.-]+@[\w.-]+):(?!//)/?", r"ssh://\1/", one) for one in given])


def keywords(value: Any) -> list[str]:
    return texts([one.split(",") for one in texts(value)])


def people(value: Any) -> list[Document]:
    """Read `Name <email> (url)`, and objects with those parts."""
    return unique(filter(None, map(_person, each(value))))


def licenses(value: Any) -> Any:
    """Return SPDX's URL for a known licence, else the URL or the name as declared."""
    found: list[Any] = []
    for one in each(value):
        fields = one if isinstance(one, dict) else {"name": one}
        name = text([fields.get(key) for key in ("type", "name", "text")]) or ""
        ids, is_expression = expression_ids(name)
        link = url([fields.get("url"), name])
        if is_expression or (ids := _ids_of_text(name) or _ids_of_text(link or "")):
            found += [SPDX + id for id in ids]
        elif link:
            found.append(link)
        elif name:
            term = "description" if "\n" in name else "name"
            found.append({"type": "schema:CreativeWork", term: " ".join(name.split())})
    return one_or_many(unique(found))


def platform(name: str, version: Any) -> str | None:
    return f"{name} {wanted}" if (wanted := text(version)) else None


def one_or_many(values: list[Any]) -> Any:
    return values[0] if len(values) == 1 else values


def unique(values: Iterable[Any]) -> list[Any]:
    return list({repr(value): value for value in values}.values())


def _addresses(value: Any) -> list[str]:
    return texts([mapping(one).get("url", one) for one in each(value)])


def _ids_of_text(text: str) -> list[str]:
    """Identify a licence's whole text, its usual URL, or a name that leaves no version open."""
    if listed := _SPDX_URL.fullmatch(text):
        return expression_ids(listed[1])[0]
    if "\n" not in text and not _DEFINITE.search(text):
        return []
    from scanner_code.licenses.detection import stated

    return stated(text if "\n" in text else f"License: {text}")


def _person(value: Any) -> Document:
    fields = value if isinstance(value, dict) else {"name": value}
    name = " ".join((text(fields.get("name")) or "").split())
    link = _LINK.search(name)
    email = _EMAIL.search(name := _LINK.sub("", name))
    found = _filled(
        {
            "id": url(fields.get("id")),
            "name": _EMAIL.sub("", name).replace("<>", "").strip(' ",'),
            "givenName": text(fields.get("givenName")),
            "familyName": text(fields.get("familyName")),
            "email": text([fields.get("email"), email and email.groups()]),
            "url": url([fields.get("url"), fields.get("homepage"), link and link[1]]),
        }
    )
    if found and (affiliation := text(fields.get("affiliation"))):
        found["affiliation"] = {"type": "Organization", "name": affiliation}
    kind = "Organization" if fields.get("type") == "Organization" else "Person"
    return {"type": kind} | found if found else {}


def _filled(fields: Document) -> Document:
    return {key: value for key, value in fields.items() if value}


_TERMS: dict[str, Callable[[Any], Any]] = {
    "author": people,
    "codeRepository": repository,
    "continuousIntegration": url,
    "contributor": people,
    "description": lambda value: " ".join(texts(value)),
    "downloadUrl": url,
    "issueTracker": url,
    "keywords": keywords,
    "license": licenses,
    "maintainer": people,
    "relatedLink": urls,
    "softwareHelp": url,
    "softwareRequirements": list,
    "url": url,
}
"""How each term's value is read. The others are text."""

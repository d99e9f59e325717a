"""The facts of a project or revision, gathered from those of its files."""

import posixpath
from collections import Counter
from typing import NamedTuple

import attrs

from scanner_code.manifests import FORMATS, manifest_kind
from scanner_code.manifests.codemeta import (
    HEADING,
    Document,
    each,
    mapping,
    one_or_many,
    text,
    texts,
    unique,
)
from scanner_code.manifests.requirements import package_url
from scanner_code.project_license import own_licenses, spdx_ids
from scanner_code.versions import version_in_tag, version_key
from scanner_core import Body, Facets

_OF_ONE_FILE = (
    *("sha1", "swhid", "mimetype", "encoding", "language", "symbols", "skipped"),
    *("licenses", "stated_licenses", "codemeta"),
)
_GATHERED = ("keywords", "license", "softwareRequirements")
_BUILT_METADATA = (".dist-info", ".egg-info")
_SHA1_DIGITS = 40


class _Manifest(NamedTuple):
    folder: str
    kind: str
    codemeta: Document


@attrs.define
class Tree:
    top: str | None = None
    """The deepest folder that holds every file."""
    sizes: Counter[str] = attrs.Factory(Counter)
    licenses: set[str] = attrs.Factory(set)
    manifests: list[_Manifest] = attrs.Factory(list)
    """Those that may yet prove to be at the top."""
    stated: dict[str, set[str]] = attrs.Factory(dict)
    """By folder, the licences that its licence files state."""

    def take(self, body: Body) -> Body:
        """Record an asset's facts, and return it without them."""
        facets, folder = dict(body["properties"]), body["location"].rpartition("/")[0]
        while not f"{folder}/".startswith(f"{self.top}/"):
            self.top = folder if self.top is None else self.top.rpartition("/")[0]
            if not self.top:
                break
        if language := facets.get("language"):
            self.sizes[language] += body.get("size", 0)
        self.licenses.update(facets.get("licenses", ()))
        # The REUSE convention keeps one text for each licence in this folder.
        stated = facets.get("licenses" if folder.endswith("/LICENSES") else "stated_licenses")
        if stated:
            self.stated.setdefault(folder, set()).update(stated)
        kind = "codemeta" in facets and manifest_kind(body["filename"])
        if kind and self._is_near_top(folder):
            self.manifests.append(_Manifest(folder, kind, facets["codemeta"]))
        if "commit_time" in facets:
            facets["datetime"] = facets.pop("commit_time")
        for name in _OF_ONE_FILE:
            facets.pop(name, None)
        return body | {"properties": facets}

    def facets(self, shared: Facets) -> Facets:
        """Return the item's facets, given those that its assets share."""
        manifests = self._own_manifests()
        codemeta = _merged([manifest.codemeta for manifest in manifests])
        if licenses := own_licenses(codemeta.get("license"), self._stated(codemeta)):
            codemeta = HEADING | codemeta | {"license": one_or_many(licenses)}
        tagged, commit = version_in_tag(text(shared.get("revision")) or ""), shared.get("commit")
        needs = (mapping(one).get("identifier") for one in codemeta.get("softwareRequirements", ()))
        found = {
            "name": _name(manifests) or _folder_name(shared),
            "version": codemeta.get("version") or tagged,
            "version_key": version_key(tagged or text(codemeta.get("version")) or ""),
            "purl": next(filter(None, map(_purl, manifests)), None),
            "license": one_or_many(spdx_ids(licenses)),
            "languages": sorted(self.sizes, key=lambda name: (-self.sizes[name], name)),
            "licenses": sorted(self.licenses),
            "dependencies": sorted(id for id in texts([*needs]) if id.startswith("pkg:")),
            # SWHIDs are not defined for a repository that uses SHA-256.
            "swhid": len(commit or "") == _SHA1_DIGITS and f"swh:1:rev:{commit}",
            "codemeta": codemeta,
        }
        return {name: value for name, value in found.items() if value}

    def _stated(self, codemeta: Document) -> set[str]:
        if (at_top := self.stated.get(self.top or "")) or spdx_ids(codemeta.get("license")):
            return at_top or set()
        built = [each.folder for each in self._own_manifests() if each.folder != self.top]
        folders = [f"{self.top}/LICENSES", *built, *(f"{each}/licenses" for each in built)]
        return {id for folder in folders for id in self.stated.get(folder, ())}

    def _is_near_top(self, folder: str) -> bool:
        is_built = folder.endswith(_BUILT_METADATA)
        return self.top in (folder, posixpath.dirname(folder) if is_built else folder)

    def _own_manifests(self) -> list[_Manifest]:
        """Leave out those of bundled packages, tests and examples, which lie deeper."""
        near = [manifest for manifest in self.manifests if self._is_near_top(manifest.folder)]
        if len({manifest.folder for manifest in near} - {self.top}) > 1:
            near = [manifest for manifest in near if manifest.folder == self.top]
        return sorted(near, key=lambda m: (m.folder != self.top, list(FORMATS).index(m.kind)))


def _merged(documents: list[Document]) -> Document:
    """Take each term from the first document that has it, but gather those that are sets."""
    merged: Document = {}
    for document in documents:
        merged |= {term: value for term, value in document.items() if term not in merged}
    for term in _GATHERED:
        if values := unique(each([document.get(term) for document in documents])):
            merged[term] = values
    return merged


def _name(manifests: list[_Manifest]) -> str | None:
    """Return the first name, unless it is a title such as `tides: Tables for Harbours`."""
    names = texts([manifest.codemeta.get("name") for manifest in manifests])
    return next((name for name in names if names[0].startswith(f"{name}: ")), text(names))


def _purl(manifest: _Manifest) -> str | None:
    ecosystem, get = FORMATS[manifest.kind].ecosystem, manifest.codemeta.get
    name = text(get("identifier" if ecosystem == "maven" else "name"))
    return package_url(ecosystem, name, text(get("version"))) if name else None


def _folder_name(shared: Facets) -> str:
    """Return the name of the project's folder or repository."""
    place, repository = text(shared.get("project")) or "", text(shared.get("repository"))
    if repository and "/" not in place.removeprefix(f"{repository}/@"):
        place = repository
    return posixpath.basename(place.removesuffix(".git").rstrip("/"))

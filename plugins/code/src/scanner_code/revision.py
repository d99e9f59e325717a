"""The `revision` aggregator."""

import posixpath
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import groupby
from operator import itemgetter

import attrs

from scanner_code.manifests import KINDS, manifest_kind
from scanner_code.manifests.codemeta import Document, each, one_or_many, unique
from scanner_core import Aggregator, Body, Facets, Grouping, hookimpl, load_plugin

_OF_ONE_FILE = ("sha1", "mimetype", "encoding", "language", "licenses", "symbols", "skipped")
_GATHERED = ("keywords", "license", "softwareRequirements")
_BUILT_METADATA = (".dist-info", ".egg-info")


@attrs.frozen
class Revision(Aggregator):
    """Makes an item of a revision or project: its languages, licences and merged metadata."""

    hooks_version = 1
    result_version = 2

    @hookimpl
    def aggregate(self, bodies: Iterator[Body], grouping: Grouping) -> Iterable[tuple[str, Body]]:
        items = load_plugin("aggregator", "scanner-core:items")()
        for _, members in groupby(bodies, itemgetter("item_id")):
            tree = _Tree()
            [(id, body)] = items.aggregate(map(tree.take, members), grouping)
            body["properties"] |= tree.facets()
            yield id, body


@attrs.define
class _Tree:
    top: str | None = None
    """The deepest folder that holds every file."""
    sizes: Counter[str] = attrs.Factory(Counter)
    licenses: set[str] = attrs.Factory(set)
    manifests: list[tuple[str, str, Document]] = attrs.Factory(list)
    """The folder, name and translation of each that may yet prove to be at the top."""

    def take(self, body: Body) -> Body:
        """Note an asset's facts, and give it back without them."""
        facets, folder = dict(body["properties"]), body["location"].rpartition("/")[0]
        while not f"{folder}/".startswith(f"{self.top}/"):
            self.top = folder if self.top is None else self.top.rpartition("/")[0]
            if not self.top:
                break
        if language := facets.get("language"):
            self.sizes[language] += body.get("size", 0)
        self.licenses.update(facets.get("licenses", ()))
        if (codemeta := facets.pop("codemeta", None)) and self._is_near_top(folder):
            self.manifests.append((folder, body["filename"], codemeta))
        for name in _OF_ONE_FILE:
            facets.pop(name, None)
        return body | {"properties": facets}

    def facets(self) -> Facets:
        codemeta = _merged(self._own_manifests())
        found = {
            "name": codemeta.get("name"),
            "version": codemeta.get("version"),
            "languages": sorted(self.sizes, key=lambda name: (-self.sizes[name], name)),
            "licenses": sorted(self.licenses),
            "codemeta": codemeta,
        }
        return {name: value for name, value in found.items() if value}

    def _is_near_top(self, folder: str) -> bool:
        is_built = folder.endswith(_BUILT_METADATA)
        return self.top in (folder, posixpath.dirname(folder) if is_built else folder)

    def _own_manifests(self) -> list[Document]:
        """Leave out those of bundled packages, tests and examples, which lie deeper."""
        near = [manifest for manifest in self.manifests if self._is_near_top(manifest[0])]
        if len({folder for folder, _, _ in near} - {self.top}) > 1:
            near = [manifest for manifest in near if manifest[0] == self.top]
        ranks = {kind: rank for rank, kind in enumerate((*KINDS, None))}
        near.sort(key=lambda found: (found[0] != self.top, ranks[manifest_kind(found[1])]))
        return [codemeta for _, _, codemeta in near]


def _merged(documents: list[Document]) -> Document:
    """Take each term from the first document that has it, but gather those that are sets."""
    merged: Document = {}
    for document in documents:
        merged |= {term: value for term, value in document.items() if term not in merged}
    for term in _GATHERED:
        if values := unique(each([document.get(term) for document in documents])):
            merged[term] = one_or_many(values) if term == "license" else values
    return merged

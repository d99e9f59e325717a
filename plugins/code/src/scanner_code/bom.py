"""The `cyclonedx` output."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import quote

import attrs

from scanner_code.manifests.codemeta import each, mapping, text, texts
from scanner_core import (
    Body,
    Feed,
    Output,
    Record,
    digest,
    hookimpl,
    option,
    path_to_uri,
    replacing,
)

_SUFFIX = ".cdx.json"
_LONGEST_STEM = 200
_PROJECT = "project"
Json = dict[str, Any]


@attrs.define
class CycloneDx(Output):
    """A CycloneDX 1.6 bill of materials for each project or revision, as `ITEM_ID.cdx.json`."""

    path: Path = option("The folder.")
    files: bool = option("List each file too, with its SHA-1 and the licences found in it.", True)

    hooks_version = 1
    result_version = 1
    namespaces = ("items",)

    @hookimpl
    def destination(self) -> str:
        return path_to_uri(str(self.path))

    @hookimpl
    def paths(self) -> Sequence[Path]:
        return [self.path]

    @hookimpl
    def wrote(self, file: Path) -> bool:
        return file.name.removesuffix(".partial").endswith(_SUFFIX)

    @hookimpl
    def write(self, feed: Feed) -> None:
        for batch in feed.changes():
            for item in batch.records:
                if batch.deleted:
                    self._file(item).unlink(missing_ok=True)
                else:
                    self._write(item, feed)
            feed.confirm(batch)
        for batch in feed.records("items"):
            for item in batch.records:
                if not self._file(item).exists():
                    self._write(item, feed)

    def _file(self, item: Record) -> Path:
        if len(stem := quote(item.id, safe="")) > _LONGEST_STEM:
            stem = f"{stem[: _LONGEST_STEM // 2]}-{digest(item.id)}"
        return self.path / (stem + _SUFFIX)

    def _write(self, item: Record, feed: Feed) -> None:
        assets = (asset.body for asset in feed.assets_of(item.id)) if self.files else ()
        with replacing(self._file(item)) as file:
            file.write(json.dumps(_bom(item, assets), ensure_ascii=False).encode() + b"\n")


def _bom(item: Record, assets: Iterable[Body]) -> Json:
    facets = item.body["properties"]
    codemeta, folder = mapping(facets.get("codemeta")), f"{facets.get('project')}/"
    project = _filled(
        type="application",
        name=text(facets.get("name")) or item.id,
        version=(text(facets.get("version")) or "")[:1024],
        description=text(codemeta.get("description")),
        purl=text(facets.get("purl")),
        swhid=texts(facets.get("swhid")),
        licenses=_licenses(facets.get("license") or codemeta.get("license")),
        properties=_properties(facets, "project", "repository", "revision", "commit"),
        components=[_file(asset, folder) for asset in assets],
    )
    libraries = _libraries(codemeta.get("softwareRequirements"))
    return {
        "bomFormat": "CycloneDX",
        "specVersion": "1.6",
        "version": 1,
        "metadata": {
            "lifecycles": [{"phase": "pre-build"}],
            "tools": {"components": [{"type": "application", "name": "Scanner"}]},
            "component": {"bom-ref": _PROJECT} | project,
        },
        "components": libraries,
        "dependencies": [{"ref": _PROJECT, "dependsOn": [one["bom-ref"] for one in libraries]}],
        # Manifests name only direct dependencies, and not all of them as literals.
        "compositions": [{"aggregate": "incomplete", "dependencies": [_PROJECT]}],
    }


def _libraries(requirements: Any) -> list[Json]:
    """Return one component for each package, with every range that the manifests ask for."""
    libraries: dict[str, Json] = {}
    for node in map(mapping, each(requirements)):
        if name := text(node.get("name")):
            purl = next((id for id in texts(node.get("identifier")) if id.startswith("pkg:")), None)
            reference = purl or f"library:{name}"
            new = {"bom-ref": reference} | _filled(type="library", name=name, purl=purl)
            library = libraries.setdefault(reference, new)
            if ranges := _properties({"version_range": node.get("version")}, "version_range"):
                library["properties"] = library.get("properties", []) + ranges
    return list(libraries.values())


def _file(asset: Body, folder: str) -> Json:
    facets = asset["properties"]
    return _filled(
        type="file",
        name=asset["location"].removeprefix(folder),
        hashes=[{"alg": "SHA-1", "content": sha1} for sha1 in texts(facets.get("sha1"))],
        swhid=texts(facets.get("swhid")),
        evidence=_filled(licenses=_licenses(facets.get("licenses"))),
    )


def _licenses(values: Any) -> list[Json]:
    from cyclonedx.spdx import is_supported_id

    names = texts([mapping(one).get("name", one) for one in each(values)])
    # The schema accepts as ids only those in its own copy of the SPDX list.
    return [{"license": {"id" if is_supported_id(name) else "name": name}} for name in names]


def _properties(facets: Json, *names: str) -> list[Json]:
    return [{"name": f"scanner:{n}", "value": v} for n in names for v in texts(facets.get(n))]


def _filled(**fields: Any) -> Json:
    return {key: value for key, value in fields.items() if value}

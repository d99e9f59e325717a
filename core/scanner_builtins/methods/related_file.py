"""For methods that read a document: the asset itself, a related file, or a member of a zip."""

import posixpath
from fnmatch import fnmatchcase
from typing import BinaryIO, cast

import attrs

from scanner_core import (
    Asset,
    ExtractionMethod,
    Facets,
    FacetTemplate,
    ScannerError,
    Size,
    hookimpl,
    is_within,
    option,
)


@attrs.frozen
class ReadsDocument(ExtractionMethod):
    file: FacetTemplate | None = option(
        "Read this file instead of the asset: a path from the asset's folder, or a whole URI in "
        "the same storage. It may hold $facet, $filename and $stem.",
        None,
    )
    member: FacetTemplate | None = option(
        "The file is a zip archive: read this member. `*` is a wildcard.", None
    )
    missing_ok: bool = option("A missing file, member or facet is not a failure.", False)
    max_size: Size = option("A larger document is refused.", 32_000_000)

    reads_content = True

    @hookimpl
    def reads_facets(self) -> list[str]:
        return [name for t in (self.file, self.member) if t for name in t.get_identifiers()]

    def document(self, asset: Asset, facets: Facets) -> bytes | None:
        """Return the document's bytes, or None if it is missing and that is allowed."""
        if not (self.file or self.member):
            return asset.read(self.max_size)
        values = {"stem": asset.name.rpartition(".")[0] or asset.name} | facets
        try:
            member = self.member and _filled(self.member, values, asset)
            name = self.file and _from_folder(self.file, _filled(self.file, values, asset), asset)
            with asset.open_related(name) if name else asset.open() as file:
                return self._unzip(file, member, name or asset.name) if member else self._read(file)
        except FileNotFoundError as error:
            if self.missing_ok:
                return None
            raise ScannerError(f"the related file is missing: {error.filename or error}") from error

    def _read(self, file: BinaryIO) -> bytes:
        if len(data := file.read(self.max_size + 1)) > self.max_size:
            raise ScannerError(f"the document is larger than the limit of {self.max_size:,} bytes")
        return data

    def _unzip(self, file: BinaryIO, pattern: str, archive_name: str) -> bytes:
        import zipfile

        try:
            with zipfile.ZipFile(file) as archive:
                names = archive.namelist()
                found = (
                    [pattern] if pattern in names else [n for n in names if fnmatchcase(n, pattern)]
                )
                if not found:
                    raise FileNotFoundError(f"{archive_name} has no member '{pattern}'")
                if len(found) > 1:
                    raise ScannerError(
                        f"'{pattern}' matches {len(found)} members of {archive_name}"
                    )
                with archive.open(found[0]) as member:
                    return self._read(cast("BinaryIO", member))
        except zipfile.BadZipFile as error:
            raise ScannerError(f"{archive_name} is not a sound zip archive: {error}") from error


def _filled(template: FacetTemplate, values: Facets, asset: Asset) -> str:
    if not (text := template.fill(values, asset)):
        raise FileNotFoundError(f"the asset lacks a facet of '{template.template}'")
    return text


def _from_folder(template: FacetTemplate, name: str, asset: Asset) -> str:
    """Return a path from the asset's folder. Only the template, not a value, may lead out of it."""
    folder, typed = asset.uri.rpartition("/")[0], template.template
    leads_up = name.split("/").count("..") > typed.split("/").count("..")
    if leads_up or (_is_whole(name) and not _is_whole(typed) and not is_within(name, folder)):
        raise ScannerError(f"a facet's value leads out of the asset's folder: '{name}'")
    if not _is_whole(name):
        return name
    depth = 3 if "://" in folder else 1  # The scheme and host, or the root.
    if name.split("/")[:depth] != folder.split("/")[:depth]:
        raise ScannerError(f"'{name}' is not in the same storage as the asset")
    return posixpath.relpath(f"/{name}", f"/{folder}")


def _is_whole(name: str) -> bool:
    return name.startswith("/") or "://" in name

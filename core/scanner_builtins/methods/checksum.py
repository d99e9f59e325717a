"""The `checksum` method."""

from typing import Literal, cast

import attrs

from scanner_builtins.checks.manifests import Manifests, covered_by
from scanner_builtins.methods.facets import facet_named
from scanner_core import Asset, Facets, HashMethod, Storage, hookimpl, option


@attrs.frozen
class Checksum(HashMethod):
    """Returns the hash of a file's bytes, in hex. A store has none.

    A hash that disagrees with the file's sidecar or manifest, or that changed under the same size
    and mtime, is the finding `checksum`, and is not published until it is accepted.
    """

    algorithm: Literal["md5", "sha1", "sha256", "sha512", "blake2b"] = option("The hash.", "sha256")
    output_key: str = option("The facet to set.", "checksum")

    hooks_version = 1
    result_version = 1
    reads_content = True

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        if asset.is_store:
            return None
        return {facet_named(self.output_key): asset.hexdigest(self.algorithm)}

    @staticmethod
    def manifest_reader(storage: Storage) -> Manifests:
        return Manifests(storage)

    @staticmethod
    def covered_by(folder: str, name: str) -> str | None:
        return covered_by(folder, name)

    @staticmethod
    def missing_files(reader: object, folder: str, name: str) -> list[str]:
        return cast("Manifests", reader).missing(folder, name)

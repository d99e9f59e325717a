"""The `checksum` method."""

from typing import Literal

import attrs

from scanner_builtins.methods.facets import facet_named
from scanner_core import Asset, ExtractionMethod, Facets, hookimpl, option


@attrs.frozen
class Checksum(ExtractionMethod):
    """Gives the hash of a file's bytes, in hex. A store has none."""

    algorithm: Literal["md5", "sha1", "sha256", "sha512", "blake2b"] = option("The hash.", "sha256")
    output_key: str = option("The facet to give.", "checksum")

    hooks_version = 1
    result_version = 1
    reads_content = True

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        if asset.is_store:
            return None
        return {facet_named(self.output_key): asset.hexdigest(self.algorithm)}

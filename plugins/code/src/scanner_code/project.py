"""The `project` method."""

import attrs

from scanner_core import Asset, ExtractionMethod, Facets, hookimpl, option


@attrs.frozen
class Project(ExtractionMethod):
    """Returns `project`: the URI of the folder or Git revision that the source starts at."""

    depth: int = option("Projects are this many folders below that: 1 for a folder of them.", 0)

    hooks_version = 1
    result_version = 2
    reads_root = True

    def __attrs_post_init__(self) -> None:
        if self.depth < 0:
            raise ValueError("depth cannot be negative")

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets:
        folders = asset.uri[len(asset.root) :].split("/")[:-1]
        depth = self.depth
        # With a pattern, the root is the repository, and the revision is the folder below it.
        if asset.root and asset.root == (asset.entry.facets or {}).get("repository"):
            depth += 1
        if not asset.root and not self.depth:  # A listing has no root.
            return {"project": "/".join(folders)}
        return {"project": asset.root + "/".join(folders[: depth + 1])}

"""The `drs_version` method."""

import re
from functools import lru_cache

import attrs

from scanner_core import Asset, ExtractionMethod, Facets, hookimpl, option, split_uri

_VERSION = re.compile(
    r"/(?P<parent>[^/]*)/(?:(?P<version>v\d+|latest)|(?<=/files/)[^/]*(?P<date>\d{8}))"
    r"/(?:(?!v\d+/|latest/)[^/]+/)?$"
)


@attrs.frozen
class DrsVersion(ExtractionMethod):
    """Returns the `version` of an ESGF dataset, from the file's folder or the one above.

    CEDA stores the files of `v20190610` in `files/d20190610` and links to them, so both folders
    have that version. A link in a folder named `latest` has the version of its target.
    """

    model_version: str | None = option(
        "A facet, such as CORDEX's `rcm_version`, whose folder is not the dataset's version.", None
    )

    hooks_version = 1
    result_version = 1

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        version, parent = _version(split_uri(asset.subject)[0])
        if version == "latest" and asset.entry.link:
            version = _version(split_uri(asset.entry.link)[0])[0] or version
        # The dataset's version follows the variable's folder, and the model's comes before it.
        is_models = self.model_version and version == facets.get(self.model_version)
        if not version or (is_models and parent != asset.name.partition("_")[0]):
            return None
        return {"version": version}


@lru_cache(maxsize=256)
def _version(folder: str) -> tuple[str, str]:
    """Return the version, and the name of the folder above it."""
    found = _VERSION.search(f"/{folder}")
    return (found["version"] or f"v{found['date']}", found["parent"]) if found else ("", "")

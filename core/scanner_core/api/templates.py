"""Text with `$facet` or `${facet}` in it."""

from collections.abc import Mapping
from string import Template
from typing import Any

from scanner_core.api.asset import Asset
from scanner_core.api.ids import as_text


class FacetTemplate(Template):
    """Text with `$facet` or `${facet}` in it, as the type of an option."""

    braceidpattern = r"[^{}]+"

    def __init__(self, template: str) -> None:
        super().__init__(template)
        if not self.is_valid():
            raise ValueError("a $ must start a facet's name; write $$ for the sign itself")
        self._names = self.get_identifiers()

    def fill(self, facets: Mapping[str, Any], asset: Asset | None = None) -> str | None:
        """Return the text, or None if a facet is missing. Lists are joined by commas.

        With an asset, the template can also name `uri` and `filename`.
        """
        if asset:
            facets = {"uri": asset.uri, "filename": asset.name, **facets}
        texts = {}
        for name in self._names:
            if (value := facets.get(name)) is None:
                return None
            texts[name] = ", ".join(map(as_text, value if isinstance(value, list) else [value]))
        return self.substitute(texts)

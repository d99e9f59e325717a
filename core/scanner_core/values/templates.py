"""Text with `$facet` or `${facet}` in it."""

from collections.abc import Mapping
from string import Template
from typing import Any

from scanner_core.values.ids import as_text


class FacetTemplate(Template):
    braceidpattern = r"[^{}]+"

    def __init__(self, template: str) -> None:
        super().__init__(template)
        if not self.is_valid():
            raise ValueError("a $ must start a facet's name; write $$ for the sign itself")
        self._names = self.get_identifiers()

    def fill(self, facets: Mapping[str, Any]) -> str | None:
        """Give the text, or None if a facet is lacking. Lists are joined by commas."""
        texts = {}
        for name in self._names:
            if (value := facets.get(name)) is None:
                return None
            texts[name] = ", ".join(map(as_text, value if isinstance(value, list) else [value]))
        return self.substitute(texts)

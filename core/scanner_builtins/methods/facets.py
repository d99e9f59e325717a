"""Methods that make facets from other facets."""

import attrs

from scanner_core import (
    Asset,
    ExtractionMethod,
    Facets,
    FacetTemplate,
    as_text,
    hookimpl,
    option,
    to_box,
)


def facet_named(output_key: str) -> str:
    """asset-scanner's keys may spell out that a facet is among the properties."""
    return output_key.removeprefix("properties.")


@attrs.frozen
class Template(ExtractionMethod):
    """Fills a text with facets. Returns nothing if one of them is lacking."""

    template: FacetTemplate = option("Text with $facet, ${facet}, $uri or $filename in it.")
    output_key: str = option("The facet to set.")

    hooks_version = 1
    result_version = 1

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        text = self.template.fill(asset.facets | facets, asset)
        return None if text is None else {facet_named(self.output_key): text}


@attrs.frozen
class Remove(ExtractionMethod):
    """Takes facets away."""

    keys: list[str] = option("The facets.", also=["key_list"])

    hooks_version = 1
    result_version = 1

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> None:
        for key in self.keys:
            facets.pop(key, None)


@attrs.frozen
class StringJoin(ExtractionMethod):
    """Joins facets into one, if they are all there."""

    key_list: list[str] = option("The facets, in order.")
    delimiter: str = option("What goes between them.", "")
    output_key: str = option("The facet to set.")
    destructive: bool = option("Take the joined facets away.", True)

    hooks_version = 1
    result_version = 1

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        values = [facets.get(key) for key in self.key_list]
        if None in values:
            return None
        for key in self.key_list if self.destructive else ():
            facets.pop(key, None)
        return {facet_named(self.output_key): self.delimiter.join(map(as_text, values))}


@attrs.frozen
class FacetMap(ExtractionMethod):
    """Renames facets."""

    term_map: dict[str, str] = option("Old names, and their new ones.")

    hooks_version = 1
    result_version = 1

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets:
        return {new: facets.pop(old) for old, new in self.term_map.items() if old in facets}


@attrs.frozen
class StacBbox(ExtractionMethod):
    """Turns four facets into the asset's box, if they are all there."""

    key_list: list[str] = option("The facets for west, south, east and north, in that order.")

    hooks_version = 1
    result_version = 1

    def __attrs_post_init__(self) -> None:
        if len(self.key_list) != 4:
            raise ValueError("key_list needs four facets: west, south, east and north")

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        edges = [facets.get(key) for key in self.key_list]
        if None in edges or "" in edges:
            return None
        box = to_box(edges)
        for key in self.key_list:
            facets.pop(key, None)
        return {"bbox": box}

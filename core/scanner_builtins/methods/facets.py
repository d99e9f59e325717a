"""Methods that make facets from other facets."""

import re
from functools import cache
from typing import Any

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

    template: FacetTemplate | list[Any] | dict[str, Any] = option(
        "Text with $facet, ${facet}, $uri, $filename or $size in it. In a list or mapping each "
        "text is filled, and numbers and booleans keep their types."
    )
    output_key: str = option("The facet to set.")

    hooks_version = 1
    result_version = 1

    def __attrs_post_init__(self) -> None:
        _filled(self.template, {}, [])  # A bad template is an error of the config.

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        own, lacking = {"uri": asset.uri, "filename": asset.name, "size": asset.size}, list[str]()
        value = _filled(self.template, own | asset.facets | facets, lacking)
        return None if lacking else {facet_named(self.output_key): value}


_parsed = cache(FacetTemplate)


def _filled(given: Any, facets: Facets, lacking: list[str]) -> Any:
    """Fill each text in a value. `lacking` gains those that cannot be filled."""
    if isinstance(given, list):
        return [_filled(each, facets, lacking) for each in given]
    if isinstance(given, dict):
        return {name: _filled(each, facets, lacking) for name, each in given.items()}
    if not isinstance(template := _parsed(given) if type(given) is str else given, FacetTemplate):
        return given
    if (text := template.fill(facets)) is None:
        lacking.append(template.template)
    return text


@attrs.frozen
class Replace(ExtractionMethod):
    """Returns the URI, or the step's `subject`, with each match of a pattern replaced."""

    regex: re.Pattern[str] = option("A Python regular expression.")
    replacement: str = option(r"The new text. `\1` and `\g<name>` stand for groups.", "")
    output_key: str = option("The facet to set.")

    hooks_version = 1
    result_version = 1

    def __attrs_post_init__(self) -> None:
        try:
            self.regex.sub(self.replacement, "")
        except (re.error, IndexError) as error:
            raise ValueError(f"bad replacement: {error}") from error

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        if not asset.subject:
            return None
        return {facet_named(self.output_key): self.regex.sub(self.replacement, asset.subject)}


@attrs.frozen
class Pick(ExtractionMethod):
    """Returns fields of a facet that is a mapping, or of one entry in a list of mappings."""

    facet: str = option("The facet, such as `variables`.")
    fields: dict[str, str] = option("New facets, and the field that each is taken from.")
    where: dict[str, FacetTemplate] = option(
        "Take the first entry whose fields have these values, as in `{name: $variable_id}`.", {}
    )

    hooks_version = 1
    result_version = 1

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        facets = asset.facets | facets
        wanted = {name: template.fill(facets, asset) for name, template in self.where.items()}
        entries = facets.get(self.facet)
        for entry in entries if isinstance(entries, list) else [entries]:
            if isinstance(entry, dict) and all(
                name in entry and as_text(entry[name]) == text for name, text in wanted.items()
            ):
                return {new: entry[old] for new, old in self.fields.items() if old in entry}
        return None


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

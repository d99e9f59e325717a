"""The `xml_extract` method."""

from itertools import islice

import attrs

from scanner_builtins.methods.related_file import ReadsDocument
from scanner_core import Asset, Facets, hookimpl, option, parse_xml

_BUILT_IN = {"xml": "http://www.w3.org/XML/1998/namespace"}


@attrs.frozen
class XmlKey:
    name: str = option("The facet.")
    key: str = option("An ElementTree path, such as `.//safe:startTime`.")
    attribute: str | None = option("Take this attribute in place of the text.", None)


@attrs.frozen
class XmlExtract(ReadsDocument):
    """Returns the text or an attribute of the first element that each path finds."""

    extraction_keys: list[XmlKey] = option("Each is `{name, key}`, and may have an `attribute`.")
    namespaces: dict[str, str] = option("The prefixes in the paths, and their URIs.", {})
    all_matches: bool = option(
        "Read every element that a path finds. Several distinct values make a list.", False
    )

    hooks_version = 1
    result_version = 1

    def __attrs_post_init__(self) -> None:
        from lxml import etree

        for each in self.extraction_keys:
            try:
                etree.Element("any").find(each.key, self.namespaces)
            except (SyntaxError, KeyError, TypeError) as error:
                raise ValueError(f"bad path '{each.key}': {error}") from error
            self._name(each.attribute or "")

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets:
        if (content := self.document(asset, facets)) is None:
            return {}
        root, found = parse_xml(content), {}
        for each in self.extraction_keys:
            elements = root.iterfind(each.key, self.namespaces)
            given = (
                element.get(self._name(each.attribute)) if each.attribute else element.text
                for element in islice(elements, None if self.all_matches else 1)
            )
            texts = list(dict.fromkeys(text.strip() for text in given if text is not None))
            if values := list(filter(None, texts)) or texts:
                found[each.name] = values if len(values) > 1 else values[0]
        return found

    def _name(self, attribute: str) -> str:
        prefix, _, local = attribute.partition(":")
        if not local or attribute.startswith("{"):
            return attribute
        if not (uri := (_BUILT_IN | self.namespaces).get(prefix)):
            raise ValueError(f"the prefix '{prefix}' of '{attribute}' is not in `namespaces`")
        return f"{{{uri}}}{local}"

"""The `xml_extract` method."""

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
            if (element := root.find(each.key, self.namespaces)) is not None:
                value = element.get(self._name(each.attribute)) if each.attribute else element.text
                if value is not None:
                    found[each.name] = value.strip()
        return found

    def _name(self, attribute: str) -> str:
        prefix, _, local = attribute.partition(":")
        if not local or attribute.startswith("{"):
            return attribute
        if not (uri := (_BUILT_IN | self.namespaces).get(prefix)):
            raise ValueError(f"the prefix '{prefix}' of '{attribute}' is not in `namespaces`")
        return f"{{{uri}}}{local}"

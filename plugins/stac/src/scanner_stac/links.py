"""Locations as valid links, and links between items."""

import re
from collections.abc import Callable
from urllib.parse import quote

from scanner_core import Body, uri_to_path

_PLAIN_PATH = re.compile(r"[\w/.~@+,=-]*")
_LONE_PERCENT = re.compile("%(?![0-9A-Fa-f]{2})")
_ITEM = "scanner-item:"


def to_href(location: str) -> str:
    """Return a location unchanged where that is a valid link, since most readers open it so."""
    if location.startswith(("http://", "https://")):
        # This is a URL already, with its own escapes and query.
        url = _LONE_PERCENT.sub("%25", uri_to_path(location))
        return quote(url, safe="%/:?#[]@!$&'()*+,;=", errors="surrogateescape")
    if location[:1] != "/" or _PLAIN_PATH.fullmatch(location):
        return location
    return "file://" + quote(uri_to_path(location), errors="surrogateescape")


def link_to_item(relation: str, item_id: str) -> Body:
    """Return a link to another item of the same collection. The output sets its address."""
    return {"rel": relation, "href": _ITEM + item_id, "type": "application/geo+json"}


def resolve_item_links(links: list[Body], item_href: Callable[[str], str]) -> None:
    for link in links:
        if link["href"].startswith(_ITEM):
            link["href"] = item_href(link["href"].removeprefix(_ITEM))

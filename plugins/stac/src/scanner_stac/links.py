"""Locations as valid links, and links between items."""

import re
from collections.abc import Callable
from functools import lru_cache
from urllib.parse import quote

from scanner_core import Body, uri_to_path

_PLAIN_PATH = re.compile(r"[\w/.~@+,=-]*")
_LONE_PERCENT = re.compile("%(?![0-9A-Fa-f]{2})")
_ITEM = "scanner-item:"


def to_href(location: str) -> str:
    """Return a location unchanged where that is a valid link, since most readers open it so."""
    if location[:1] == "/":
        folder, _, name = location.rpartition("/")
        is_plain, url = _local_folder(folder)
        return location if is_plain and _PLAIN_PATH.fullmatch(name) else url + _escaped(name)
    if not location.startswith(("http://", "https://")):
        return location
    # This is a URL already, with its own escapes and query.
    url = _LONE_PERCENT.sub("%25", uri_to_path(location))
    return quote(url, safe="%/:?#[]@!$&'()*+,;=", errors="surrogateescape")


@lru_cache(maxsize=256)
def _local_folder(folder: str) -> tuple[bool, str]:
    return bool(_PLAIN_PATH.fullmatch(folder)), f"file://{_escaped(folder)}/"


def _escaped(path: str) -> str:
    return quote(uri_to_path(path), errors="surrogateescape")


def link_to_item(relation: str, item_id: str) -> Body:
    """Return a link to another item of the same collection. The output sets its address."""
    return {"rel": relation, "href": _ITEM + item_id, "type": "application/geo+json"}


def resolve_item_links(links: list[Body], item_href: Callable[[str], str]) -> None:
    for link in links:
        if link["href"].startswith(_ITEM):
            link["href"] = item_href(link["href"].removeprefix(_ITEM))

"""Writes an asset's location as the public is to see it."""

from collections.abc import Collection, Mapping
from urllib.parse import quote

import msgspec

from scanner_core.api.outputs import Record
from scanner_core.api.uris import is_within, uri_to_path
from scanner_core.engine.catalog.sources import KnownSource

_WEB = ("http://", "https://")


class PublicUrls:
    """Replaces a prefix of `location` and `link_target`, and adds `href` for an invalid URL.

    That happens below a `base_uri` that is a web address, since file names follow it unescaped.
    """

    def __init__(self, urls: Mapping[str, str], sources: Collection[KnownSource]) -> None:
        self._urls = sorted(((k.rstrip("/"), v.rstrip("/")) for k, v in urls.items()), reverse=True)
        prefixes = [each.unescaped_prefix or "" for each in sources]
        prefixes += [
            root for each in sources for root, place in each.roots.items() if root != place
        ]
        self._unescaped = {each.rstrip("/") for each in prefixes if each.startswith(_WEB)}

    def __bool__(self) -> bool:
        return bool(self._urls or self._unescaped)

    def rewrite(self, uri: str, record: Record) -> Record:
        target = record.body.get("link_target") if b'"link_target"' in record.json else None
        if not (fields := self.fields(uri, target)):
            return record
        return Record(record.id, msgspec.json.encode(record.body | fields))

    def fields(self, uri: str, link_target: str | None = None) -> dict[str, str]:
        """Return the fields that change in the record of the asset with this URI."""
        if link_target and (public := self.fields(link_target).get("location")):
            return self.fields(uri) | {"link_target": public}
        root = next((each for each in self._unescaped if is_within(uri, each)), None)
        for prefix, url in self._urls:  # The longest comes first.
            if is_within(uri, prefix):
                rest = uri[len(prefix) :]
                is_escaped = uri.startswith(_WEB) and not root
                needs_escaping = url.startswith(_WEB) and not is_escaped
                return {"location": url + (_escaped(rest) if needs_escaping else rest)}
        href = root + _escaped(uri[len(root) :]) if root else uri
        return {"href": href} if href != uri else {}


def _escaped(path: str) -> str:
    return quote(uri_to_path(path), safe="/!$&'()*+,;=:@", errors="surrogateescape")

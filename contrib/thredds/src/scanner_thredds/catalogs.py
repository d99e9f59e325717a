"""Reads one THREDDS client catalogue."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, urldefrag, urljoin, urlsplit

from scanner_core import ScannerError, parse_xml

if TYPE_CHECKING:
    from lxml.etree import _Element

_HREF = "{http://www.w3.org/1999/xlink}href"


class Dataset(NamedTuple):
    name: str
    id: str | None
    url_path: str | None
    access_urls: dict[str, str]
    """By the type of service, in lower case."""
    modified: str | None
    size: str | None
    """As the catalogue has it, with its unit. Servers round it."""


class ClientCatalog:
    def __init__(self, url: str, content: bytes) -> None:
        self._url, self._root = url, parse_xml(content)
        if str(self._root.tag).rpartition("}")[2] != "catalog":
            raise ScannerError("it is not a THREDDS catalogue")
        self.host = urlsplit(url).netloc
        self._services = {each.get("name"): each for each in self._root.iter("{*}service")}

    def references(self) -> Iterator[str]:
        for each in self._root.iter("{*}catalogRef"):
            if href := each.get(_HREF):
                yield urldefrag(urljoin(self._url, href)).url

    def datasets(self) -> Iterator[Dataset]:
        """Yield the datasets that can be accessed. The others only hold more datasets."""
        for each in self._root.iter("{*}dataset"):
            if urls := self._access_urls(each):
                size = each.find("{*}dataSize")
                yield Dataset(
                    each.get("name", ""),
                    each.get("ID"),
                    each.get("urlPath"),
                    urls,
                    each.findtext("{*}date[@type='modified']"),
                    None if size is None else f"{size.text} {size.get('units')}",
                )

    def _access_urls(self, dataset: "_Element") -> dict[str, str]:
        default, urls = _service_name(dataset), {}
        for way in (dataset, *dataset.iterfind("{*}access")):
            if not (path := way.get("urlPath")):
                continue
            name = way.get("serviceName") or default
            if name and name not in self._services:
                raise ScannerError(f"'{dataset.get('name')}' names an unknown service, '{name}'")
            for service in (self._services[name] if name else self._root).iter("{*}service"):
                kind, base = service.get("serviceType", "").lower(), service.get("base", "")
                # A resolver, such as latest.xml, stands for a dataset that is listed anyway.
                if kind not in ("compound", "resolver"):
                    rest = path if "://" in path else quote(path, safe="/!$&'()*+,;=:@")
                    urls[kind] = urljoin(self._url, base + rest + service.get("suffix", ""))
        return urls


def _service_name(dataset: "_Element") -> str | None:
    """Return the dataset's own service, or the one that the nearest dataset above passes down."""
    name = (
        dataset.get("serviceName")
        or dataset.findtext("{*}serviceName")
        or dataset.findtext("{*}metadata/{*}serviceName")
    )
    for above in dataset.iterancestors():
        name = name or _inherited(above)
    return name and name.strip()


@lru_cache(maxsize=64)
def _inherited(element: "_Element") -> str | None:
    """It is cached because the search passes every one of a folder's datasets."""
    return element.findtext("{*}metadata[@inherited='true']/{*}serviceName")

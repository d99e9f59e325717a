"""The `thredds` input."""

import datetime as dt
import logging
import re
from collections import deque
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

import attrs

from scanner_core import (
    TRANSIENT_STATUSES,
    Entry,
    Listed,
    Lister,
    Part,
    ScannerError,
    TransientError,
    Unlisted,
    connection_error,
    hookimpl,
    option,
    to_time,
    with_retries,
    without_credentials,
)
from scanner_thredds.catalogs import ClientCatalog, Dataset

if TYPE_CHECKING:
    import httpx

_LARGEST = 100_000_000
_DEEPEST = 100
_ATTRIBUTE = re.compile(r"access_urls\.\w+|url_path|id|name")


@attrs.frozen
class Thredds(Lister):
    """The datasets of a THREDDS catalogue, and of those that it refers to on the same server."""

    uri: str = option("The catalogue's URL. It may hold a user and password.")
    object_path_attr: str = option(
        "What names an asset: `access_urls.` and a type of service, `url_path`, `id` or `name`.",
        "access_urls.HTTPServer",
    )
    catalog_kwargs: dict[str, Any] = option("For asset-scanner's configs. It must be empty.", {})
    ca_certs: Path | None = option("The certificates to trust, in PEM.", None)
    timeout: float = option("Seconds for one request.", 60.0)
    patience: float = option("Seconds to keep trying while the server is busy or away.", 10.0)
    connections: int = option("Requests in flight at once.", 4)

    hooks_version = 1
    result_version = 1

    def __attrs_post_init__(self) -> None:
        if not self.uri.startswith(("http://", "https://")):
            raise ValueError("uri must start with http:// or https://")
        if not _ATTRIBUTE.fullmatch(self.object_path_attr):
            raise ValueError("object_path_attr must be access_urls.SERVICE, url_path, id or name")
        if self.catalog_kwargs:
            raise ValueError("catalog_kwargs must be empty: a catalogue takes only its URL")
        if self.connections < 1:
            raise ValueError("connections must be above 0")

    @hookimpl
    def location(self) -> str:
        return without_credentials(self.uri)

    @hookimpl
    def list(self, part: Part | None) -> Iterator[Listed]:
        import ssl

        import httpx

        url = httpx.URL(self.uri)  # httpx logs URLs, so the password is passed separately.
        client = httpx.Client(
            auth=(url.username, url.password) if url.userinfo else None,
            timeout=self.timeout,
            follow_redirects=True,
            verify=ssl.create_default_context(cafile=self.ca_certs) if self.ca_certs else True,
        )
        with client, ThreadPoolExecutor(self.connections) as pool:
            yield from self._walk(client, pool, str(url.copy_with(userinfo=b"")))

    def _walk(self, client: "httpx.Client", pool: ThreadPoolExecutor, top: str) -> Iterator[Listed]:
        """A dataset's URL does not show its catalogue, so any failure keeps every asset."""
        waiting, seen, offered = deque([(top, 0)]), {top}, set[str]()
        has_assets = False
        while waiting:
            some = [waiting.popleft() for _ in range(min(len(waiting), 4 * self.connections))]
            replies = [pool.submit(self._fetch, client, url) for url, _ in some]
            for (url, depth), reply in zip(some, replies, strict=True):
                try:
                    catalog = ClientCatalog(*reply.result())
                    for dataset in catalog.datasets():
                        offered.update(dataset.access_urls)
                        if entry := self._entry(dataset):
                            has_assets = True
                            yield entry
                    if depth == _DEEPEST:
                        raise ScannerError(f"it is past the limit of {_DEEPEST} levels")
                except ScannerError as error:
                    yield Unlisted("", f"{without_credentials(url)}: {error}")
                    continue
                for other in catalog.references():
                    is_here = urlsplit(other).netloc in (urlsplit(top).netloc, catalog.host)
                    if not is_here:
                        skipped = without_credentials(other)
                        logging.getLogger(__name__).warning("skipped %s: another server", skipped)
                    elif other not in seen:
                        seen.add(other)
                        waiting.append((other, depth + 1))
        if offered and not has_assets:
            services = ", ".join(sorted(offered))
            raise ScannerError(f"no dataset has {self.object_path_attr}; services: {services}")

    def _fetch(self, client: "httpx.Client", url: str) -> tuple[str, bytes]:
        """Return the URL after redirects, and the content."""
        import httpx

        def attempt() -> tuple[str, bytes]:
            try:
                # A browser's address bar shows the catalogue as a page.
                with client.stream("GET", re.sub(r"\.html(?=$|\?)", ".xml", url)) as reply:
                    if not reply.is_success:
                        is_transient = reply.status_code in TRANSIENT_STATUSES
                        kind = TransientError if is_transient else ScannerError
                        raise kind(f"the server answered {reply.status_code}")
                    content = bytearray()
                    for block in reply.iter_bytes():
                        content += block
                        if len(content) > _LARGEST:
                            raise ScannerError(f"larger than the limit of {_LARGEST:,} bytes")
                    return str(reply.url), bytes(content)
            except httpx.RequestError as error:
                raise connection_error(error) from error

        return with_retries(attempt, self.patience)

    def _entry(self, dataset: Dataset) -> Entry | None:
        attribute, _, service = self.object_path_attr.lower().partition(".")
        uri = dataset.access_urls.get(service) if service else getattr(dataset, attribute)
        if not uri:
            return None
        entry = Entry(uri)
        # Only this service returns the file itself. Presets never open a bare name.
        if service == "httpserver" and dataset.modified:
            entry.tag = f"{dataset.modified} {dataset.size}"
            with suppress(ValueError):  # The format also allows words such as `present`.
                modified = dt.datetime.fromisoformat(to_time(dataset.modified))
                entry.modified_ns = int(modified.timestamp()) * 10**9
        return entry

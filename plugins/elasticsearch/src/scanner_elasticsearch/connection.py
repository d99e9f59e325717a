"""Where an index is, in the words of asset-scanner's configs and of both clients."""

import re
from base64 import b64encode
from pathlib import Path
from typing import Any, Literal
from urllib.parse import SplitResult, quote, unquote, urlsplit

import attrs

from scanner_core import keep_secret, option

_BAD_NAME = re.compile(r'[\\/*?"<>|\s,#:]|^[-_+]|^\.{0,2}$')


@attrs.frozen
class Host:
    host: str = option("Its name or address.")
    port: int | None = option("Its port.", None)
    use_ssl: bool = option("Use HTTPS.", False)
    scheme: Literal["http", "https"] | None = option("Another way to say `use_ssl`.", None)
    url_prefix: str = option("The path at which the server answers.", "")


@attrs.frozen
class Connection:
    hosts: list[str | Host] = option("URLs, or host names with or without a port.")
    port: int | None = option(
        "For hosts without one. Default: 443 in an https URL, else 9200.", None
    )
    use_ssl: bool = option("Use HTTPS, for every host.", False)
    scheme: Literal["http", "https"] | None = option("Another way to say `use_ssl`.", None)
    url_prefix: str = option("The path at which the server answers.", "")
    verify_certs: bool = option("Check the server's certificate.", True)
    ssl_show_warn: bool = option("Warn when `verify_certs` is off.", True)
    ca_certs: Path | None = option("The certificates to trust, in PEM.", None)
    client_cert: Path | None = option("This client's certificate, in PEM.", None)
    client_key: Path | None = option("Its key, where that is a separate file.", None)
    headers: dict[str, str] = option("Sent with every request.", {}, secret=True)
    basic_auth: list[str] = option(
        "`[user, password]` or `user:password`.", [], secret=True, also=["http_auth"]
    )
    api_key: list[str] = option("An encoded API key, or `[id, key]`.", [], secret=True)
    bearer_auth: str | None = option("A token.", None, secret=True)
    request_timeout: float = option("Seconds for one request.", 60.0, also=["timeout"])
    http_compress: bool = option("Gzip the requests.", False)
    max_retries: int | None = option("Accepted, and not used: see `patience`.", None)
    retry_on_timeout: bool = option("Accepted, and not used: see `patience`.", True)

    def __attrs_post_init__(self) -> None:
        if not self.urls():
            raise ValueError("hosts is empty")
        if len({urlsplit(url).scheme for url in self.urls()}) > 1:
            raise ValueError("hosts mixes http and https, so some requests would go unencrypted")
        if sum(map(bool, (self.basic_auth, self.api_key, self.bearer_auth))) > 1:
            raise ValueError("give only one of basic_auth, api_key and bearer_auth")
        for name, path in self._tls_files().items():
            if not self.is_secure:
                raise ValueError(f"{name} needs HTTPS: add `use_ssl: true`, or give https:// hosts")
            if not path.is_file():
                raise ValueError(f"{name}: there is no file {path}")

    @property
    def is_secure(self) -> bool:
        return any(url.startswith("https:") for url in self.urls())

    def urls(self) -> list[str]:
        """Return each host in full and without credentials, however it was spelt."""
        return sorted({self._url(host) for host in self.hosts})

    def client_options(self) -> dict[str, Any]:
        """Return the arguments that both clients spell alike."""
        return {
            "hosts": self.urls(),
            "headers": self._headers(),
            "http_compress": self.http_compress,
            "max_retries": len(self.urls()) - 1,
            "verify_certs": self.verify_certs,
            # Their own warnings come with lines of their source, so Client warns instead.
            "ssl_show_warn": False,
            **{name: str(path) for name, path in self._tls_files().items()},
        }

    def _tls_files(self) -> dict[str, Path]:
        names = ("ca_certs", "client_cert", "client_key")
        return {name: path for name in names if (path := getattr(self, name))}

    def _headers(self) -> dict[str, str]:
        headers = {name.lower(): value for name, value in self.headers.items()}
        if authorization := self._authorization():
            keep_secret(authorization.partition(" ")[2])
            headers["authorization"] = authorization
        return headers

    def _authorization(self) -> str | None:
        if self.bearer_auth:
            return f"Bearer {self.bearer_auth}"
        if self.api_key:
            return f"ApiKey {_encoded(self.api_key) if self.api_key[1:] else self.api_key[0]}"
        users = [url for url in map(_split, self.hosts) if url.username]
        pair = self.basic_auth or [
            unquote(part or "") for url in users[:1] for part in (url.username, url.password)
        ]
        return f"Basic {_encoded(pair)}" if pair else None

    def _url(self, host: str | Host) -> str:
        url = _split(host)
        if not url.hostname or url.scheme not in ("", "http", "https"):
            raise ValueError(f"'{url.geturl()}' is no host name, and no http or https URL")
        is_secure = self.use_ssl or "https" in (self.scheme, url.scheme)
        is_https_url = isinstance(host, str) and url.scheme == "https"
        port = url.port or self.port or (443 if is_https_url else 9200)
        name = f"[{url.hostname}]" if ":" in url.hostname else url.hostname
        path = url.path.strip("/") or self.url_prefix.strip("/")
        return f"{'https' if is_secure else 'http'}://{name}:{port}/{path}".rstrip("/")


@attrs.frozen
class IndexName:
    name: str = option("The index, or an alias of one index.")

    def __attrs_post_init__(self) -> None:
        name = self.name
        if _BAD_NAME.search(name) or name != name.lower() or len(name.encode()) > 255:
            raise ValueError(
                f"'{name}' is no index name: it needs 1 to 255 bytes, lower case, no spaces, "
                'none of \\ / * ? " < > | , # : and none of - _ + at the start'
            )

    @property
    def path(self) -> str:
        return "/" + quote(self.name, safe="")

    def address(self, connection: Connection) -> str:
        return ",".join(url + self.path for url in connection.urls())


def _split(host: str | Host) -> SplitResult:
    if isinstance(host, str):
        return urlsplit(host if "://" in host else f"//{host}")
    name = f"[{host.host}]" if ":" in host.host else host.host
    scheme = "https" if host.use_ssl else host.scheme or ""
    return SplitResult(scheme, f"{name}:{host.port or ''}", host.url_prefix, "", "")


def _encoded(parts: list[str]) -> str:
    return b64encode(":".join(parts).encode()).decode()

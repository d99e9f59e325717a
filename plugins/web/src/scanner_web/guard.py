"""The checks on every request, and the security headers of every reply."""

import ipaddress
from collections.abc import Sequence
from urllib.parse import urlsplit

from starlette.datastructures import Headers, MutableHeaders
from starlette.middleware.cors import CORSMiddleware
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from scanner_web.replies import problem

MAX_QUERY = 32_000
MAX_BODY = 1_000_000
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}


class Guard:
    def __init__(self, app: ASGIApp, hosts: Sequence[str]) -> None:
        self._app, self._names = app, {"localhost", *map(_name, hosts)} - {""}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        # Another site can point a name of its own at this machine, but cannot own an address.
        if (name := _name(headers.get("host", ""))) not in self._names and not _is_address(name):
            return problem(400, f"this server is not known as '{name}'; see --allow-host")
        if len(scope["query_string"]) > MAX_QUERY:
            return problem(400, f"the query is past the limit of {MAX_QUERY:,} bytes")
        if int(headers.get("content-length", 0)) > MAX_BODY:
            return problem(413, f"the body is past the limit of {MAX_BODY:,} bytes")
        return None


class StacCors:
    """Lets the scripts of some other sites read the STAC API, and nothing else."""

    def __init__(self, app: ASGIApp, origins: Sequence[str]) -> None:
        self._app = app
        self._stac = CORSMiddleware(app, origins, ("GET", "POST")) if origins else app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        is_stac = f"{scope.get('path')}/".startswith("/stac/")
        await (self._stac if is_stac else self._app)(scope, receive, send)


def _name(host: str) -> str:
    try:
        return urlsplit(f"//{host}").hostname or ""
    except ValueError:
        return ""


def _is_address(name: str) -> bool:
    try:
        ipaddress.ip_address(name)
    except ValueError:
        return False
    return True

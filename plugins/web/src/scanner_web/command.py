"""The `serve` command."""

import logging
import re
import secrets
import socket
from collections.abc import Sequence
from pathlib import Path

import click

from scanner_builtins.search import (
    catalogs_of,
    catalogs_option,
    configs_argument,
    note_duplicates,
    open_catalogs,
)
from scanner_core import ConfigError, reason
from scanner_core.cli import say


@click.command("serve")
@configs_argument
@catalogs_option
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    default=8000,
    show_default=True,
    help="0 picks a free one.",
)
@click.option("--host", default="127.0.0.1", show_default=True, help="The address to listen on.")
@click.option(
    "--allow-host", metavar="NAME", multiple=True, help="Another host name of this server."
)
@click.option(
    "--allow-origin",
    metavar="ORIGIN",
    multiple=True,
    help="A site whose scripts may read the STAC API, such as https://example.org, or * for all.",
)
def serve_command(
    configs: Sequence[Path],
    catalog: Sequence[Path],
    port: int,
    host: str,
    allow_host: Sequence[str],
    allow_origin: Sequence[str],
) -> None:
    """Serve a search page and a STAC API. The page can rerun the first CONFIG's workflows."""
    origins = list(map(_origin, allow_origin))
    catalogs = [path.absolute() for path in catalogs_of(configs, catalog)]
    # A lone config may be served before its first run, which the page can then report.
    if catalogs[0].exists() or len(configs) != 1:
        with open_catalogs(catalogs) as opened:
            note_duplicates(len(opened.duplicates("items")), "items")

    # On import, stac-fastapi warns about default settings that this server does not use.
    logging.getLogger("stac_fastapi.types.config").setLevel(logging.ERROR)
    import uvicorn

    from scanner_web.app import make_app

    token = secrets.token_urlsafe(24)
    config_files = [path.absolute() for path in configs]
    app = make_app(catalogs, config_files, token, [host, *allow_host], origins)
    with _listen(host, port) as listener:
        address, port = listener.getsockname()[:2]
        shown = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(address, address)
        url = f"http://{f'[{shown}]' if ':' in shown else shown}:{port}/"
        if not (address.startswith("127.") or address == "::1"):
            say(f"note: anyone who can reach port {port} of this machine can read the catalog.")
        say(f"Page:     {url}")
        say(f"STAC API: {url}stac/")
        if len(catalogs) > 1:
            say(f"The Workflows view shows only the first catalog, {catalogs[0]}.")
        if configs:
            say(f"To rerun workflows, open {url}#token={token}")
        say("Press Ctrl+C to stop.")
        settings = uvicorn.Config(app, log_level="warning", timeout_graceful_shutdown=5)
        try:
            uvicorn.Server(settings).run([listener])
        except KeyboardInterrupt:
            say("Stopped.")


def _origin(text: str) -> str:
    """Return an origin as a browser sends it."""
    origin = text.lower().removesuffix("/")
    if not re.fullmatch(r"\*|https?://[^/?#@*\s]+", origin):
        raise ConfigError(
            f"--allow-origin takes * or a site such as https://example.org, not '{text}'"
        )
    return origin.removesuffix(":443" if origin.startswith("https:") else ":80")


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise ConfigError(
            f"cannot listen on {host} port {port}: {reason(error)}. Try another --port or --host."
        ) from error
    # Connections inherit this. Without it, each reply's body waits 40 ms behind its headers.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener

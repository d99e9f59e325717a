"""Puts the page, its data and the STAC API together, behind one guard."""

from collections.abc import AsyncIterator, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from fastapi import FastAPI
from fastapi.responses import FileResponse
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.staticfiles import StaticFiles

from scanner_web import browsing, workflows
from scanner_web.guard import MAX_BODY, Guard
from scanner_web.replies import explain_errors
from scanner_web.reruns import Reruns
from scanner_web.stac import add_stac

_STATIC = Path(__file__).with_name("static")


def make_app(
    catalogs: Sequence[Path], configs: Sequence[Path], token: str, hosts: Sequence[str]
) -> FastAPI:
    """Return the server of some catalogs. It can rerun the workflows of the first config."""
    reruns = Reruns(configs[0]) if configs else None

    @asynccontextmanager
    async def lifespan(app: FastAPI) -> AsyncIterator[None]:
        yield
        if reruns:
            reruns.stop()

    app = FastAPI(
        title="Scanner STAC API",
        openapi_url="/stac/api",
        docs_url=None,
        redoc_url=None,
        lifespan=lifespan,
    )
    add_stac(app, catalogs, configs)
    app.include_router(browsing.routes(catalogs), include_in_schema=False)
    app.include_router(workflows.routes(catalogs[0], reruns, token), include_in_schema=False)

    @app.get("/", include_in_schema=False)
    def page() -> FileResponse:
        return FileResponse(_STATIC / "index.html")

    # stac-fastapi links to this name. FastAPI's own page would load its scripts from the internet.
    @app.get("/stac/api.html", include_in_schema=False)
    def swagger_ui_html() -> FileResponse:
        return FileResponse(_STATIC / "api.html")

    app.mount("/static", StaticFiles(directory=_STATIC))
    explain_errors(app)
    app.add_middleware(GZipMiddleware, compresslevel=1)
    app.add_middleware(RequestBodyLimitMiddleware, max_body_size=MAX_BODY)
    app.add_middleware(Guard, hosts=hosts)
    return app

"""The JSON routes of the Workflows view, and the check of who may start a rerun."""

import secrets
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import fastapi
from fastapi import APIRouter, Depends, HTTPException, Request, Response

from scanner_core import Catalog
from scanner_web.health import NO_CONFIG, failures_page, report
from scanner_web.replies import Skip, reply
from scanner_web.reruns import Reruns


def routes(catalog: Path, reruns: Reruns | None, token: str) -> APIRouter:
    router = APIRouter(prefix="/api")

    def has_token(request: Request) -> bool:
        given = request.headers.get("authorization", "").encode()
        return secrets.compare_digest(given, f"Bearer {token}".encode())

    def permitted(request: Request) -> Reruns:
        headers = request.headers
        if "origin" in headers and urlsplit(headers["origin"]).netloc != headers["host"]:
            raise HTTPException(403, "a rerun cannot be started from another site")
        if not has_token(request):
            if "authorization" in headers:
                raise HTTPException(
                    403, "the token is wrong. Each `scanner serve` prints a new one"
                )
            raise HTTPException(403, "a rerun needs the token that `scanner serve` printed")
        if reruns is None:
            raise HTTPException(409, NO_CONFIG)
        return reruns

    @router.get("/workflows")
    def workflows(request: Request) -> Response:
        # Read first, so that a rerun is never reported as finished beside counts from before it.
        rerun, is_trusted = reruns.state if reruns else {"running": False}, has_token(request)
        if "error" in rerun and not is_trusted:  # The message may quote a secret of the config.
            rerun = rerun | {"error": "the cause is shown only with the token"}
        return reply(report(catalog, reruns.config if reruns else None, rerun, is_trusted))

    @router.get("/failures")
    def failures(
        workflow: str,
        among: Annotated[list[str], fastapi.Query(default_factory=list)],
        skip: Skip = 0,
    ) -> Response:
        with Catalog(catalog) as opened, opened.snapshot():
            return reply(failures_page(opened, workflow, among, skip))

    @router.post("/rerun")
    def start(
        reruns: Annotated[Reruns, Depends(permitted)],
        workflow: Annotated[str, fastapi.Body()],
        mode: Annotated[Literal["raw", "index"], fastapi.Body()],
    ) -> Response:
        if not reruns.start(workflow, mode):
            raise HTTPException(409, f"the rerun of '{reruns.state['workflow']}' is still running")
        return reply(reruns.state, 202)

    @router.get("/rerun")
    def progress(reruns: Annotated[Reruns, Depends(permitted)]) -> Response:
        return reply(reruns.state)

    return router

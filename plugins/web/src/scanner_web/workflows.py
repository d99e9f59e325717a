"""The JSON routes of the Workflows view, and the check of who may start a rerun."""

import secrets
from itertools import islice
from pathlib import Path
from typing import Annotated, Literal
from urllib.parse import urlsplit

import attrs
import fastapi
import msgspec
from fastapi import APIRouter, Depends, HTTPException, Request, Response

from scanner_core import Body, Catalog, ScannerError, load_config, status
from scanner_web.replies import reply
from scanner_web.reruns import Reruns

MAX_FAILURES = 50
_NO_CONFIG = "this server has no config: start it as `scanner serve CONFIG`"


def routes(catalog: Path, reruns: Reruns | None, token: str) -> APIRouter:
    router = APIRouter(prefix="/api")

    def permitted(request: Request) -> Reruns:
        headers = request.headers
        if "origin" in headers and urlsplit(headers["origin"]).netloc != headers["host"]:
            raise HTTPException(403, "a rerun cannot be started from another site")
        given = headers.get("authorization", "").encode()
        if not secrets.compare_digest(given, f"Bearer {token}".encode()):
            raise HTTPException(403, "a rerun needs the token that `scanner serve` printed")
        if reruns is None:
            raise HTTPException(409, _NO_CONFIG)
        return reruns

    @router.get("/workflows")
    def workflows() -> Response:
        return reply(_report(catalog, reruns.config if reruns else None))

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


def _report(path: Path, config_file: Path | None) -> Body:
    config, obstacle = None, _NO_CONFIG
    if config_file:
        try:
            config = load_config(config_file)
        except ScannerError:  # Its message may quote a line that holds a secret.
            obstacle = "the config has a mistake, which `scanner check` shows"
    report: Body = msgspec.to_builtins(status(config or path))
    report["other_failures"] = []
    for workflow in report["workflows"]:
        workflow["failures"] = []
        if not config:
            workflow |= {"rerun": [], "unavailable": dict.fromkeys(("raw", "index"), obstacle)}
    if report["failures"]:
        with Catalog(path) as catalog:

            def listed(workflow: str) -> list[Body]:
                return list(map(attrs.asdict, islice(catalog.failures_in(workflow), MAX_FAILURES)))

            report["other_failures"] = listed("")
            for workflow in report["workflows"]:
                workflow["failures"] = listed(workflow["name"]) if workflow["failed"] else []
    return report

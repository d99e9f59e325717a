"""JSON replies, page tokens, and errors that name their cause."""

import base64
from collections.abc import Iterable, Sequence
from http import HTTPStatus
from itertools import islice
from typing import Annotated, Any

import msgspec
from fastapi import FastAPI, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import ValidationError
from starlette.exceptions import HTTPException

from scanner_builtins.search import QueryError
from scanner_core import Body, ScannerError, reason

ROWS_IN_PAGE = 50
Skip = Annotated[int, Query(ge=0, le=10**9)]
_Place = list[str | Annotated[int, msgspec.Meta(ge=-(2**63), le=2**63 - 1)] | float | None]


def reply(content: Any, status: int = 200, kind: str = "application/json") -> Response:
    return Response(msgspec.json.encode(content), status, media_type=kind)


def page_of(rows: Iterable[Any], skip: int = 0, size: int = ROWS_IN_PAGE) -> Body:
    """Return some rows, and the `skip` of the next page if there is one."""
    found = list(islice(rows, skip, skip + size + 1))
    return {"rows": found[:size], "next": skip + size if found[size:] else None}


def problem(status: int, description: str) -> Response:
    """Return an error in the form that the STAC API prescribes."""
    text = description.encode(errors="backslashreplace").decode()
    return reply({"code": HTTPStatus(status).phrase.replace(" ", ""), "description": text}, status)


def to_token(place: Sequence[Any]) -> str:
    return base64.urlsafe_b64encode(msgspec.json.encode(place)).decode()


def from_token(token: str | None) -> _Place:
    try:
        return msgspec.json.decode(base64.urlsafe_b64decode(token), type=_Place) if token else []
    except (ValueError, msgspec.DecodeError) as error:
        raise QueryError("the page token is not one that this server issued") from error


def explain_errors(app: FastAPI) -> None:
    @app.exception_handler(ScannerError)
    def scanner_error(request: Request, error: ScannerError) -> Response:
        return problem(400 if isinstance(error, QueryError) else 503, reason(error))

    @app.exception_handler(HTTPException)
    def refused(request: Request, error: HTTPException) -> Response:
        response = problem(error.status_code, error.detail)
        response.headers.update(error.headers or {})
        return response

    @app.exception_handler(RequestValidationError)
    @app.exception_handler(ValidationError)
    def invalid(request: Request, error: ValidationError) -> Response:
        faults = [
            f"{'.'.join(map(str, each['loc'])) or 'query'}: {each['msg']}"
            for each in error.errors()[:5]
        ]
        return problem(400, "; ".join(faults))

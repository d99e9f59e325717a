"""The files of a search: a list of paths, and code that fetches them."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryFile
from typing import Annotated

from fastapi import APIRouter, Depends, HTTPException, Request, Response
from fastapi.responses import StreamingResponse

from scanner_builtins.search import Search, open_search, to_span
from scanner_core import uri_to_path
from scanner_web.replies import reply
from scanner_web.selection import Selection, selection

_Wanted = Annotated[Selection, Depends(selection)]


def routes(catalogs: Sequence[Path]) -> APIRouter:
    router = APIRouter(prefix="/api")

    @router.get("/paths")
    def paths(wanted: _Wanted, category: str = "") -> Response:
        with open_search(catalogs, wanted.namespace) as search:
            return _as_lines(_paths(search, wanted, category))

    @router.get("/item-ids")
    def item_ids(wanted: _Wanted) -> Response:
        with open_search(catalogs, wanted.namespace) as search:
            records = search.records(wanted.find(search))
            return _as_lines(dict.fromkeys(r.body.get("item_id", r.id) for r in records))

    @router.get("/snippets")
    def snippets(wanted: _Wanted, request: Request) -> Response:
        root, query = str(request.base_url), request.url.query
        return reply(
            {
                "xarray": _xarray(f"{root}api/paths?{query}&category=data"),
                "pystac-client": _pystac_client(wanted, root, f"{root}api/item-ids?{query}"),
                "Command line": _command(wanted, catalogs),
            }
        )

    return router


def _paths(search: Search, wanted: Selection, category: str) -> Iterator[str]:
    catalog, records = search.catalog, search.records(wanted.find(search))
    if wanted.namespace == "items":
        records = (asset for item in records for asset in catalog.assets_of(item.id))
    for record in records:
        body = catalog.as_published(record.body)
        if not category or category in body["categories"]:
            yield body.get("href") or uri_to_path(body["location"])


def _as_lines(lines: Iterable[str]) -> Response:
    """The list is finished on disk first, so that an error is never sent as a shorter list."""

    def chunks() -> Iterator[bytes]:
        with TemporaryFile() as file:
            for line in lines:
                if "\n" in line or "\r" in line:
                    advice = "Use `scanner search --null`"
                    raise HTTPException(409, f"{line!r} contains a line break. {advice}")
                file.write(os.fsencode(line) + b"\n")
            file.seek(0)
            yield b""
            while chunk := file.read(1 << 20):
                yield chunk

    next(body := chunks())
    return StreamingResponse(body, media_type="text/plain")


def _xarray(paths_url: str) -> str:
    return (
        "import os\nfrom urllib.request import urlopen\n\nimport xarray as xr\n\n"
        f"url = {paths_url!r}\n"
        "paths = [os.fsdecode(line) for line in urlopen(url).read().splitlines()]\n"
        "dataset = xr.open_mfdataset(paths)\n"
    )


def _pystac_client(wanted: Selection, root: str, ids_url: str) -> str:
    query, imports = wanted.query, "from pystac_client import Client\n\n"
    client = f"client = Client.open({root + 'stac/'!r})\n"
    # pystac-client has no `q`, a STAC search finds no assets, and some names differ in STAC.
    has_plain_names = all(re.fullmatch(r"\w+", name) for name in wanted.facets)
    if query.text or query.where or wanted.namespace == "assets" or not has_plain_names:
        return (
            f"from urllib.request import urlopen\n\n{imports}{client}"
            f"ids = urlopen({ids_url!r}).read().decode().split()\n"
            "items = []\nfor start in range(0, len(ids), 1000):\n"
            "    items += client.search(ids=ids[start : start + 1000], limit=1000).items()\n"
        )
    facets = dict(wanted.facets)
    ids = facets.pop("id", None)
    tests = [
        f'"{name}" IN ({", ".join(each for value in values for each in _literals(value))})'
        for name, values in facets.items()
    ]
    if query.time:
        span = to_span(query.time)
        tests.append(f"T_INTERSECTS(datetime, INTERVAL('{span.start}', '{span.end}'))")
    edges = re.findall(r"[-+.\deE]+", str(query.bbox or ""))
    options = {"ids": ids, "filter": " AND ".join(tests), "bbox": ",".join(edges), "limit": 1000}
    arguments = "".join(f"    {name}={_python(each)},\n" for name, each in options.items() if each)
    return f"{imports}{client}search = client.search(\n{arguments})\nitems = list(search.items())\n"


def _python(value: object) -> str:
    """Return a literal. Text with both kinds of quote is easier to read without backslashes."""
    is_plain = isinstance(value, str) and value.isprintable() and not re.search(r"\\|'''", value)
    return f"'''{value}'''" if is_plain and str(value).endswith(")") else repr(value)


def _literals(value: str) -> list[str]:
    """Return the CQL2 values that a facet's value stands for: text, and perhaps a number."""
    text = "'" + value.replace("'", "''") + "'"
    return [text, value] if re.fullmatch(r"-?(0|[1-9][0-9]*)(\.[0-9]+)?", value) else [text]


def _command(wanted: Selection, catalogs: Sequence[Path]) -> str:
    words = ["scanner", "search", "--paths", f"--namespace={wanted.namespace}"]
    words += [f"--catalog={path}" for path in catalogs]
    for name in ("text", "time", "bbox", "where"):
        words += [f"--{name}={value}"] if (value := getattr(wanted.query, name)) else []
    pairs = [f"{name}={value}" for name, values in wanted.facets.items() for value in values]
    return shlex.join([*words, "--", *pairs] if pairs else words) + "\n"

"""The `elasticsearch` and `opensearch` inputs."""

import datetime as dt
from collections.abc import Iterator
from contextlib import closing, suppress
from typing import Any, ClassVar

import attrs

from scanner_core import (
    Body,
    Entry,
    Listed,
    Lister,
    Part,
    ScannerError,
    Unlisted,
    hiding_credentials,
    hookimpl,
    option,
    to_time,
)
from scanner_elasticsearch.clients import Client, ElasticsearchClient, OpenSearchClient
from scanner_elasticsearch.connection import Connection, IndexName
from scanner_elasticsearch.documents import ADDED

_PAGE = 2000
_KEPT_OPEN = "30m"
"""Between two pages. The assets of one may be read meanwhile."""
_MADE_ANEW = frozenset(
    ("type", "filename", "extension", "categories", "item_id", "collection_id", ADDED)
)


@attrs.define
class IndexInput(Lister):
    client: ClassVar[type[Client]]

    connection_kwargs: Connection = option("How to reach the server.")
    index: IndexName = option("The index.")
    query: dict[str, Any] = option("A query that picks the documents. Default: all.", {})
    location_field: str = option(
        "The field with the URI. Dots lead into objects, and `_id` is the id.", "location"
    )

    @hookimpl
    def location(self) -> str:
        return self.index.address(self.connection_kwargs)

    @hookimpl
    def list(self, part: Part | None) -> Iterator[Listed]:
        return hiding_credentials(self._entries())

    def _entries(self) -> Iterator[Entry | Unlisted]:
        lacking, example = 0, ""
        for hit in self._hits():
            source = hit.get("_source", {})
            if source.get("type") in ("item", "collection"):
                continue
            uri = hit["_id"] if self.location_field == "_id" else _take(source, self.location_field)
            if isinstance(uri, str) and uri.strip("/"):
                yield _entry(uri.rstrip("/"), source)
            else:
                lacking += 1
                example = f"'{hit['_id']}', which has {', '.join(source) or 'no fields'}"
        if lacking:
            yield Unlisted(
                "",
                f"{lacking:,} documents have no text in '{self.location_field}', such as "
                f"{example}. Set `location_field`, or leave them out with `query`",
            )

    def _hits(self) -> Iterator[Any]:
        """Scroll: the one way through a steady view of an index that both servers share."""
        with closing(self.client(self.connection_kwargs, patience=3)) as client:
            body = {"size": _PAGE, "sort": ["_doc"], "query": self.query or {"match_all": {}}}
            body["track_total_hits"] = True
            query = {"scroll": _KEPT_OPEN, "allow_partial_search_results": "false"}
            page = client.request("POST", f"{self.index.path}/_search", body, query)
            left, cursor = page["hits"]["total"]["value"], None
            try:
                while True:
                    cursor = page.get("_scroll_id", cursor)
                    if page["timed_out"] or page["_shards"]["failed"]:
                        raise ScannerError("the server could read only a part of the index")
                    if not page["hits"]["hits"]:
                        break
                    left -= len(page["hits"]["hits"])
                    yield from page["hits"]["hits"]
                    # Never asked twice: if only the reply was lost, that would skip a page.
                    following = {"scroll": _KEPT_OPEN, "scroll_id": cursor}
                    page = client.attempt("POST", "/_search/scroll", following)
                if left:  # With several hosts, the client itself may have asked twice.
                    raise ScannerError(f"{left:,} documents were lost between pages; run again")
            finally:
                with suppress(ScannerError):  # Then the server frees it when its time is up.
                    client.attempt("DELETE", "/_search/scroll", {"scroll_id": cursor})


@attrs.define
class ElasticsearchInput(IndexInput):
    """Lists the files that an Elasticsearch index describes, with its fields as their facets."""

    hooks_version = 1
    result_version = 1
    client = ElasticsearchClient


@attrs.define
class OpenSearchInput(IndexInput):
    """Lists the files that an OpenSearch index describes, with its fields as their facets."""

    hooks_version = 1
    result_version = 1
    client = OpenSearchClient


def _take(source: Any, field: str) -> Any:
    if not isinstance(source, dict):
        return None
    outer, _, inner = field.partition(".")
    return source.pop(field) if field in source else _take(source.get(outer), inner)


def _entry(uri: str, source: Body) -> Entry:
    """Keep every field: as the asset's size or time where it is one, else as a facet."""
    entry = Entry(uri)
    facets = {name: value for name, value in source.items() if name not in _MADE_ANEW}
    if type(facets.get("size")) is int:
        entry.size = facets.pop("size")
    if isinstance(facets.get("modified_time"), str):
        with suppress(ValueError):
            modified = dt.datetime.fromisoformat(to_time(facets["modified_time"]))
            entry.modified_ns = int(modified.timestamp()) * 1_000_000_000
            del facets["modified_time"]
    if isinstance(facets.get("properties"), dict):
        facets.update(facets.pop("properties"))
    entry.facets = facets or None
    return entry

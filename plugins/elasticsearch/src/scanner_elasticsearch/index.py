"""One index: making it, and asking what it holds."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import msgspec

from scanner_core import ScannerError, TransientError, option, reason, with_retries
from scanner_elasticsearch.clients import Client, Refused, failure
from scanner_elasticsearch.connection import IndexName
from scanner_elasticsearch.documents import ADDED, ADDED_MAPPING, DEFAULT_MAPPING

_DELIVERY = f"{ADDED}.delivery"
_DELETIONS_AT_ONCE = 10_000
_FIRST_PATIENCE = 3.0
"""A server that is away from the start is more often down or misspelt than busy."""


@attrs.frozen
class IndexSection(IndexName):
    mapping: Path | None = option(
        "For a new index, in place of the default: its `mappings` and `settings`, or the mapping "
        "alone, in JSON or YAML.",
        None,
    )

    def __attrs_post_init__(self) -> None:
        super().__attrs_post_init__()
        self.definition()

    def definition(self) -> dict[str, Any]:
        """Return the body of the request that creates the index."""
        if not self.mapping:
            return {"mappings": DEFAULT_MAPPING}
        decode = msgspec.json.decode if self.mapping.suffix == ".json" else msgspec.yaml.decode
        try:
            given = decode(self.mapping.read_text("utf-8-sig"), type=dict[str, Any])
        except (OSError, ValueError, msgspec.DecodeError) as error:
            raise ValueError(f"cannot read the mapping {self.mapping}: {reason(error)}") from error
        return given if given.keys() & {"mappings", "settings", "aliases"} else {"mappings": given}


class Holdings(NamedTuple):
    ours: int
    """Documents that this catalog wrote, in the namespaces at hand."""
    others: int
    """Documents that it did not write."""
    newest: int
    """The highest delivery number on a document of ours."""
    checksum: int
    """The sum of those numbers. Every delivery changes it or `ours`."""


class Index:
    def __init__(self, client: Client, section: IndexSection) -> None:
        self._client, self._section, self._path = client, section, section.path

    def prepare(self) -> str:
        """Create the index if necessary, map the added field, and return the index's UUID."""
        found = self._describe(min(self._client.patience, _FIRST_PATIENCE))
        if not found:
            try:
                self._client.request("PUT", self._path, self._section.definition())
            except Refused as error:
                if "resource_already_exists_exception" not in str(error):
                    raise
            found = self._describe(self._client.patience)
        if not (mapped := found["mappings"].get("properties")):
            self._map(self._section.definition().get("mappings", {}))
        if missing := _unmapped(mapped or {}):
            self._map({"properties": {ADDED: {"properties": missing}}})
        return _uuid(found)

    def uuid(self) -> str:
        found = self._describe(self._client.patience)
        return _uuid(found) if found else ""

    def holdings(self, catalog_id: str, namespaces: Sequence[str]) -> Holdings:
        """Count, after a refresh, which also shows searches all that was sent."""
        ours = _written_by(catalog_id, namespaces)
        filters = {"ours": {"bool": {"filter": ours}}, "others": {"bool": {"must_not": ours[0]}}}
        deliveries = {"deliveries": {"stats": {"field": _DELIVERY}}}
        body = {"size": 0, "aggs": {"held": {"filters": {"filters": filters}, "aggs": deliveries}}}
        self._client.request("POST", f"{self._path}/_refresh")
        reply = self._client.request(
            "POST", f"{self._path}/_search", body, {"allow_partial_search_results": "false"}
        )
        buckets = reply["aggregations"]["held"]["buckets"]
        counts = (buckets[name]["doc_count"] for name in ("ours", "others"))
        numbers = (int(buckets["ours"]["deliveries"][name] or 0) for name in ("max", "sum"))
        return Holdings(*counts, *numbers)

    def delete_older(self, catalog_id: str, namespaces: Sequence[str], delivery: int) -> None:
        """Delete this catalog's documents that were last written before a delivery."""
        since = {"range": {_DELIVERY: {"gte": delivery}}}
        query = {"bool": {"filter": _written_by(catalog_id, namespaces), "must_not": since}}
        body = {"query": query, "max_docs": _DELETIONS_AT_ONCE, "conflicts": "proceed"}
        while True:
            self._client.request("POST", f"{self._path}/_refresh")
            reply = self._client.request("POST", f"{self._path}/_delete_by_query", body)
            if reply["failures"]:
                raise ScannerError(f"surplus documents were not deleted: {reply['failures'][0]}")
            if not reply["total"]:
                return

    def writers(self, ids: Sequence[str]) -> dict[str, str | None]:
        """Return the catalog that wrote each document that is there; None for another tool."""

        def attempt() -> dict[str, str | None]:
            query = {"_source_includes": f"{ADDED}.catalog"}
            found = self._client.attempt("POST", f"{self._path}/_mget", {"ids": ids}, query)["docs"]
            if failed := next((each for each in found if "error" in each), None):
                raise TransientError(str(failure(503, failed)))
            return {
                each["_id"]: each.get("_source", {}).get(ADDED, {}).get("catalog")
                for each in found
                if each["found"]
            }

        return with_retries(attempt, self._client.patience)

    def _describe(self, patience: float) -> Any:
        try:
            found = with_retries(lambda: self._client.attempt("GET", self._path), patience)
        except Refused as error:
            if error.status == 404:
                return None
            raise
        if len(found) != 1:
            raise ScannerError(f"'{self._section.name}' stands for {len(found)} indexes; name one")
        return next(iter(found.values()))

    def _map(self, mapping: dict[str, Any]) -> None:
        try:
            if mapping:
                self._client.request("PUT", f"{self._path}/_mapping", mapping)
        except Refused as error:
            if error.status != 400:
                raise
            raise ScannerError(
                f"the index's mapping does not fit: {error}. Name a new index, or delete this one "
                "to have it filled again."
            ) from error


def _written_by(catalog_id: str, namespaces: Sequence[str]) -> list[dict[str, Any]]:
    return [
        {"term": {f"{ADDED}.catalog": catalog_id}},
        {"terms": {f"{ADDED}.namespace": namespaces}},
    ]


def _unmapped(mapped: dict[str, Any]) -> dict[str, Any]:
    """Return the added fields that a mapping lacks. Others may have the user's own analyzer."""
    found = mapped.get(ADDED, {}).get("properties", {})
    wanted = ADDED_MAPPING["properties"][ADDED]["properties"]
    return {n: each for n, each in wanted.items() if found.get(n, {}).get("type") != each["type"]}


def _uuid(description: Any) -> str:
    # Serverless projects keep it to themselves. The count of documents still shows a loss.
    return str(description["settings"].get("index", {}).get("uuid", "unknown"))

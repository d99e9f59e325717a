"""Finds records in catalogs: the query layer of `scanner search`, the web page and STAC."""

from scanner_builtins.cql import QueryError
from scanner_builtins.search.catalog_set import CatalogSet, open_catalogs
from scanner_builtins.search.command_line import (
    catalogs_of,
    catalogs_option,
    configs_argument,
    note_duplicates,
)
from scanner_builtins.search.queries import Hit, Query, Search, UnknownFacet, open_search, to_span
from scanner_builtins.search.snippets import Snippet
from scanner_builtins.search.store import Matches
from scanner_builtins.search.terms import OWN_FIELDS

__all__ = [
    "OWN_FIELDS",
    "CatalogSet",
    "Hit",
    "Matches",
    "Query",
    "QueryError",
    "Search",
    "Snippet",
    "UnknownFacet",
    "catalogs_of",
    "catalogs_option",
    "configs_argument",
    "note_duplicates",
    "open_catalogs",
    "open_search",
    "to_span",
]

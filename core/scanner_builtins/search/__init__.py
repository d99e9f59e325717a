"""Finds records in a catalog: the query layer of `scanner search`, the web page and STAC."""

from scanner_builtins.cql import QueryError
from scanner_builtins.search.index import Matches
from scanner_builtins.search.queries import Query, Search, UnknownFacet, open_search, to_span
from scanner_builtins.search.terms import OWN_FIELDS

__all__ = [
    "OWN_FIELDS",
    "Matches",
    "Query",
    "QueryError",
    "Search",
    "UnknownFacet",
    "open_search",
    "to_span",
]

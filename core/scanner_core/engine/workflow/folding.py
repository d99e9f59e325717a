"""Folds one group of records into items or a collection, for the catalog and all else."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, Final

import msgspec

from scanner_core.api.aggregators import Aggregator, Grouping
from scanner_core.api.asset import Body
from scanner_core.api.errors import ScannerError
from scanner_core.api.plain import plain
from scanner_core.engine import registry

_encode = msgspec.json.Encoder().encode


class PlanSummary(msgspec.Struct, frozen=True):
    """What the catalog keeps of a plan, so that it can aggregate without the config."""

    workflows: tuple[str, ...]
    grouping: Grouping
    aggregator: str
    options: dict[str, Any]


class Role:
    """How an asset comes into an item. A companion that has joined its data has the negative."""

    DATA: Final = 0
    STRAY: Final = 1
    """It lacks an aggregation facet or is broken, so it is an item of its own."""
    COMPANION_BY_STEM: Final = 2
    COMPANION_BY_FOLDER: Final = 3


def group_key(key: str) -> str:
    """Escape what SQLite cannot hold: its functions end a text at NUL."""
    return key if key and key.isprintable() else ascii(key)


def fold(aggregator: Aggregator, grouping: Grouping, bodies: Iterator[Body]) -> dict[str, bytes]:
    """Return the encoded records that a group makes, by id."""
    records = {}
    for id, body in aggregator.aggregate(bodies, grouping):
        if not (isinstance(id, str) and isinstance(body, dict)):
            raise ScannerError("aggregate must yield pairs of an id and a dict")
        if id in records:
            raise ScannerError(f"the aggregator made the record {id} twice")
        records[id] = encode_body(body)
    return records


def fold_collection(grouping: Grouping, items: Iterator[Body]) -> dict[str, bytes]:
    return fold(registry.load_plugin("aggregator", "scanner-core:collections")(), grouping, items)


def encode_body(body: Body) -> bytes:
    try:
        return _encode(body)
    except (UnicodeEncodeError, TypeError):
        return _encode(plain(body))


def refuse_mixed(item: str, aggregation_facets: Iterable[Sequence[str]]) -> None:
    """Raise if assets share an item's id only because different facets have the same values."""
    if len(kinds := sorted(set(map(tuple, aggregation_facets)))) > 1:
        names = " and by ".join(", ".join(each) for each in kinds)
        raise ScannerError(
            f"the item {item} would mix assets that are grouped by {names}. "
            "Give their descriptions different collections, or the same aggregation facets"
        )

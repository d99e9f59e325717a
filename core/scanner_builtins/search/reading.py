"""Reads the terms of records from the catalogs, decoding only the keys that are wanted."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import lru_cache
from itertools import chain, islice
from typing import Any, TypedDict

import msgspec

from scanner_builtins.aggregators.merging import TOO_MANY
from scanner_builtins.search.catalog_set import CatalogSet
from scanner_builtins.search.terms import (
    TOO_MANY_KEY,
    Terms,
    json_keys_of,
    terms,
    with_asset_values,
)
from scanner_core import Namespace, Record

JSON_KEYS = "\0keys"
"""A field whose values are the keys of a record's body and of its `properties`."""

_CHUNK_BYTES = 8_000_000
_CHUNK_RECORDS = 200_000
_MOST_IN_BATCH, _BATCH_BYTES = 1024, 2_000_000
_NEED_THE_ID = frozenset(("id", "item_id"))
_decode_keys = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def read_records(
    catalogs: CatalogSet, namespace: Namespace, numbers: Iterable[int]
) -> Iterator[tuple[int, Record]]:
    """Yield records in the order of their numbers here. Large ones are read a few at a time."""
    unread, size = iter(numbers), 16
    while batch := list(islice(unread, size)):
        records = dict(catalogs.numbered(namespace, batch))
        yield from ((number, records[number]) for number in batch)
        longest = max([len(record.json) for record in records.values()])
        size = max(1, min(2 * size, _MOST_IN_BATCH, _BATCH_BYTES // longest))


def read_terms(
    catalogs: CatalogSet, namespace: Namespace, numbers: Iterable[int], keys: Collection[str] | None
) -> Iterator[Terms]:
    """Yield the terms under some keys, or under all, in chunks of bounded size."""
    if keys is None or namespace == "collections" or not _NEED_THE_ID.isdisjoint(keys):
        return _from_whole_records(catalogs, namespace, numbers, keys)
    return _from_parts(catalogs, namespace, numbers, keys)


def read_json_keys(
    catalogs: CatalogSet, namespace: Namespace, numbers: Iterable[int]
) -> Iterator[Terms]:
    """Yield the terms of the field `JSON_KEYS`."""
    bodies = catalogs.bodies(namespace, numbers)
    while True:
        shapes: dict[tuple[str, ...], list[int]] = defaultdict(list)
        for number, json in islice(bodies, _CHUNK_RECORDS):
            body = _decode_keys(json)
            too_many = msgspec.json.decode(body[TOO_MANY]) if TOO_MANY in body else ()
            shapes[*body, *_decode_keys(body.get("properties", b"{}")), *too_many].append(number)
        if not shapes:
            return
        holders: dict[Any, list[int]] = defaultdict(list)
        for keys, members in shapes.items():
            for key in keys:
                holders[key] += members
        yield {JSON_KEYS: holders}


def _from_whole_records(
    catalogs: CatalogSet, namespace: Namespace, numbers: Iterable[int], keys: Collection[str] | None
) -> Iterator[Terms]:
    records = with_asset_values(catalogs, read_records(catalogs, namespace, numbers), keys)
    for first in records:
        yield terms(_one_chunk(chain([first], records)), keys)


def _one_chunk(records: Iterator[tuple[int, Record]]) -> Iterator[tuple[int, Record]]:
    size = 0
    for each in records:
        yield each
        if (size := size + len(each[1].json)) > _CHUNK_BYTES:
            return


def _from_parts(
    catalogs: CatalogSet, namespace: Namespace, numbers: Iterable[int], keys: Collection[str]
) -> Iterator[Terms]:
    """Group records by their wanted parts, so that Python looks at each distinct part once."""
    json_keys = frozenset(chain.from_iterable(map(json_keys_of, keys)))
    decode, encode = _part_decoder(json_keys | {TOO_MANY}).decode, msgspec.json.Encoder().encode
    bodies = catalogs.bodies(namespace, numbers)
    for first in bodies:
        groups: dict[bytes, list[int]] = {}
        size = 0
        for number, json in chain([first], islice(bodies, _CHUNK_RECORDS)):
            if (part := encode(decode(json))) in groups:
                groups[part].append(number)
            else:
                groups[part] = [number]
                if (size := size + len(part)) > _CHUNK_BYTES:
                    break
        members = list(groups.values())
        found = terms(enumerate(Record("", part) for part in groups), keys)
        for postings in found.values():
            for value, places in postings.items():
                postings[value] = list(chain.from_iterable(map(members.__getitem__, places)))
        yield found
        incomplete = [groups[part] for part in groups if _lacks_values(part, json_keys)]
        yield from _from_whole_records(catalogs, namespace, chain.from_iterable(incomplete), keys)


def _lacks_values(part: bytes, json_keys: frozenset[str]) -> bool:
    """Return whether an item has left a wanted facet on its assets."""
    if TOO_MANY_KEY not in part:
        return False
    return not json_keys.isdisjoint(msgspec.json.decode(part).get(TOO_MANY, ()))


@lru_cache(maxsize=32)
def _part_decoder(json_keys: frozenset[str]) -> msgspec.json.Decoder[Any]:
    """Return a decoder that skips all other keys of a body and of its `properties`."""
    make_type: Any = TypedDict
    wanted = dict.fromkeys(json_keys, msgspec.Raw)
    properties = make_type("Properties", wanted, total=False)
    return msgspec.json.Decoder(make_type("Part", wanted | {"properties": properties}, total=False))

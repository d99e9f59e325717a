"""Writes items in the layout of the stac-geoparquet specification."""

import pickle
import tempfile
from array import array
from collections import deque
from collections.abc import Iterable, Iterator, Mapping
from itertools import accumulate, chain, islice
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]

from scanner_stac.mapping import Stac
from scanner_stac.rows import Rows
from scanner_stac.tables import Columns

_GROUP_BYTES = 8_000_000
"""Of JSON in a row group. It bounds the memory."""
_EDGES = ("xmin", "ymin", "xmax", "ymax")
_TIME = pa.timestamp("us", "UTC")
_TIMES = ("datetime", "start_datetime", "end_datetime", "created", "updated")
_REQUIRED = {
    **dict.fromkeys(("type", "stac_version", "id", "collection", "datetime"), ""),
    "stac_extensions": [""],
    "links": [{"rel": "", "href": ""}],
    "assets": {"data": {"href": ""}},
}
"""The columns of a file with no items."""


def write_rows(file: BinaryIO, parts: Iterable[Rows], collections: Mapping[str, Stac]) -> None:
    """Write rows as they come. If the schema changes, write them all again from a copy."""
    columns, summary = Columns({"bbox": dict.fromkeys(_EDGES, 0.0)}), Rows(b"")

    def examined() -> Iterator[tuple[Rows, pa.Table | None]]:
        for rows in parts:
            summary.geometry_types |= rows.geometry_types
            summary.is_covered &= rows.is_covered
            pickle.dump(rows, copy, pickle.HIGHEST_PROTOCOL)
            yield rows, columns.add(rows.lines)
        if not copy.tell():
            columns.add(msgspec.json.encode(_REQUIRED))

    def copied() -> Iterator[tuple[Rows, None]]:
        copy.seek(0)
        while copy.peek(1):
            yield pickle.load(copy), None

    def current_schema() -> pa.Schema:
        metadata = _metadata(collections, summary.geometry_types, summary.is_covered)
        return _schema(columns).with_metadata(metadata)

    def write(groups: Iterator[pa.Table]) -> bool:
        first, schema = list(islice(groups, 1)), current_schema()
        with pq.ParquetWriter(file, schema, compression="zstd") as writer:
            for table in chain(first, groups):
                if not current_schema().equals(schema, check_metadata=True):
                    return False
                writer.write_table(table.select(schema.names).cast(schema))
        return True

    with tempfile.TemporaryFile() as copy:
        if not write(_groups(left := examined(), columns)):
            deque(left, 0)
            file.seek(0)
            file.truncate()
            write(_groups(copied(), columns))


def _groups(parts: Iterator[tuple[Rows, pa.Table | None]], columns: Columns) -> Iterator[pa.Table]:
    """Yield row groups, each of the types that are known at its end."""
    for first in parts:
        group, size = [first], len(first[0].lines)
        while size < _GROUP_BYTES and (part := next(parts, None)):
            group.append(part)
            size += len(part[0].lines)
        tables = [
            table if table and table.schema == columns.seen else columns.table(rows.lines)
            for rows, table in group
        ]
        geometries = _binary([each for rows, _ in group for each in rows.geometries])
        yield pa.concat_tables(tables).append_column("geometry", geometries)


def _schema(columns: Columns) -> pa.Schema:
    # Arrow parses the times: Python has no year 0, from which model runs count.
    types = {name: _TIME if name in _TIMES else kind for name, kind in columns.types().items()}
    box = types.pop("bbox")
    return pa.schema(types | {"geometry": pa.binary(), "bbox": box})


def _binary(values: list[bytes]) -> pa.Array:
    """`pa.array` would import pandas, which takes as long as converting 10,000 items."""
    offsets = array("i", accumulate(map(len, values), initial=0))
    buffers = [None, pa.py_buffer(offsets), pa.py_buffer(b"".join(values))]
    return pa.Array.from_buffers(pa.binary(), len(values), buffers)


def _metadata(
    collections: Mapping[str, Stac], kinds: set[str], is_covered: bool
) -> dict[str, bytes]:
    geometry: dict[str, Any] = {"encoding": "WKB", "geometry_types": sorted(kinds)}
    if is_covered:
        geometry["covering"] = {"bbox": {edge: ["bbox", edge] for edge in _EDGES}}
    geo = {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": geometry}}
    stac = {"version": "1.1.0", "collections": collections}
    return {"geo": msgspec.json.encode(geo), "stac-geoparquet": msgspec.json.encode(stac)}

"""Writes items in the layout of the stac-geoparquet specification."""

from collections.abc import Iterable, Mapping
from contextlib import closing
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]

from scanner_stac.mapping import Stac
from scanner_stac.rows import Rows
from scanner_stac.spool import RowSpool

_EDGES = ("xmin", "ymin", "xmax", "ymax")
_BOX = pa.struct(dict.fromkeys(_EDGES, pa.float64()))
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
    kinds, is_covered = set[str](), True
    with closing(RowSpool({"geometry": pa.binary(), "bbox": _BOX})) as spool:
        for rows in parts:
            kinds |= rows.geometry_types
            # A covering must have a box for each geometry, and none across the antimeridian.
            is_covered &= all(box and box[0] <= box[2] for box in rows.boxes)
            spool.add(rows.lines, zip(rows.geometries, rows.boxes, strict=True))
        plain = spool.schema(_REQUIRED)
        # Arrow parses the times: Python has no year 0, from which model runs count.
        schema = pa.schema(
            [each.with_type(_TIME) if each.name in _TIMES else each for each in plain],
            _metadata(collections, kinds, is_covered),
        )
        with pq.ParquetWriter(file, schema, compression="zstd") as writer:
            for table in spool.tables(plain):
                writer.write_table(table.cast(schema))


def _metadata(
    collections: Mapping[str, Stac], kinds: set[str], is_covered: bool
) -> dict[str, bytes]:
    geometry: dict[str, Any] = {"encoding": "WKB", "geometry_types": sorted(kinds)}
    if is_covered:
        geometry["covering"] = {"bbox": {edge: ["bbox", edge] for edge in _EDGES}}
    geo = {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": geometry}}
    stac = {"version": "1.1.0", "collections": collections}
    return {"geo": msgspec.json.encode(geo), "stac-geoparquet": msgspec.json.encode(stac)}

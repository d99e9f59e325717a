"""Writes items in the layout of the stac-geoparquet specification."""

import datetime as dt
import pickle
import tempfile
from collections.abc import Iterable, Mapping
from typing import Any, BinaryIO

import msgspec
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.parquet as pq  # type: ignore[import-untyped]
import shapely

from scanner_stac.mapping import Stac
from scanner_stac.shapes import Convert, Shape

_ROW_GROUP_BYTES = 8_000_000
"""Of waiting rows. This bounds the memory."""
_NOWHERE = {"type": "GeometryCollection", "geometries": []}
"""GeoJSON lets this stand for a null geometry, on which rustac's reader panics."""
_EDGES = ("xmin", "ymin", "xmax", "ymax")
_TIME = pa.timestamp("us", "UTC"), dt.datetime.fromisoformat
_TIMES = ("datetime", "start_datetime", "end_datetime", "created", "updated")


def write_items(file: BinaryIO, items: Iterable[Stac], collections: Mapping[str, Stac]) -> None:
    """The schema is known only after the last item, so the items wait on disk."""
    shapes = {name: Shape() for name in ("type", "stac_version", "id", "collection", "datetime")}
    crosses = False
    with tempfile.TemporaryFile() as waiting:
        for item in items:
            row = item.pop("properties") | item | {"geometry": item["geometry"] or _NOWHERE}
            _make_nodata_numbers(item["assets"].values())
            pickle.dump(row, waiting)
            del row["geometry"]
            if box := row.pop("bbox", None):
                crosses |= box[0] > box[2]
            for name, value in row.items():
                (shapes.get(name) or shapes.setdefault(name, Shape())).add(value)
        columns = _columns(shapes)
        schema = pa.schema(
            {name: kind for name, (kind, _) in columns.items()}, _metadata(collections, crosses)
        )
        waiting.seek(0)
        with pq.ParquetWriter(file, schema, compression="zstd") as writer:
            while waiting.peek(1):
                rows, end = [], waiting.tell() + _ROW_GROUP_BYTES
                while waiting.tell() < end and waiting.peek(1):
                    row = pickle.load(waiting)
                    rows.append({k: columns[k][1](v) for k, v in row.items() if v is not None})
                writer.write_table(pa.Table.from_pylist(rows, schema))


def _make_nodata_numbers(assets: Iterable[Stac]) -> None:
    """JSON has to spell NaN and infinity as text. A column of floats can hold them."""
    for asset in assets:
        for each in (asset, *asset.get("bands", ())):
            if "nodata" in each:
                each["nodata"] = float(each["nodata"])


def _columns(shapes: Mapping[str, Shape]) -> dict[str, tuple[pa.DataType, Convert]]:
    columns = {name: _TIME if name in _TIMES else shape.column() for name, shape in shapes.items()}
    return columns | {
        "geometry": (
            pa.binary(),
            lambda geometry: shapely.to_wkb(shapely.geometry.shape(geometry), flavor="iso"),
        ),
        "bbox": (pa.struct(dict.fromkeys(_EDGES, pa.float64())), tuple),
    }


def _metadata(collections: Mapping[str, Stac], crosses: bool) -> dict[str, bytes]:
    geometry: dict[str, Any] = {"encoding": "WKB", "geometry_types": []}
    # Readers skip rows by the covering, and would lose those whose west lies east of their east.
    if not crosses:
        geometry["covering"] = {"bbox": {edge: ["bbox", edge] for edge in _EDGES}}
    geo = {"version": "1.1.0", "primary_column": "geometry", "columns": {"geometry": geometry}}
    stac = {"version": "1.1.0", "collections": collections}
    return {"geo": msgspec.json.encode(geo), "stac-geoparquet": msgspec.json.encode(stac)}

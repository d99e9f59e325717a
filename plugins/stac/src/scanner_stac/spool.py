"""Turns rows of JSON values into Arrow tables. The schema is known only after the last row."""

import pickle
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import msgspec
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.json  # type: ignore[import-untyped]

from scanner_core import Body
from scanner_stac.shapes import Shape

_CHUNK_BYTES = 8_000_000
"""Of JSON. A chunk becomes a row group, and its size bounds the memory."""
_decode_lines = msgspec.json.Decoder().decode_lines


class RowSpool:
    """Keeps rows on disk, in chunks.

    Arrow's JSON reader converts a chunk whose rows fit the types seen so far. Only the other
    chunks are examined and converted value by value in Python, which is ten times slower.
    """

    def __init__(self, typed: Mapping[str, pa.DataType]) -> None:
        """`typed` has the columns whose types are known. Their values are passed separately."""
        self._typed = typed
        self._shapes = defaultdict[str, Shape](Shape)
        self._file = tempfile.TemporaryFile()  # noqa: SIM115
        self._lines = bytearray()
        self._values: list[tuple[Any, ...]] = []

    def close(self) -> None:
        self._file.close()

    def add(self, lines: bytearray, typed_values: Iterable[tuple[Any, ...]]) -> None:
        """Add rows as lines of JSON."""
        self._lines += lines
        self._values += typed_values
        if not self._shapes:
            self._learn(lines)
        if len(self._lines) >= _CHUNK_BYTES:
            self._store_chunk()

    def schema(self, example: Body) -> pa.Schema:
        """Call it after the last row. With no rows, the example decides."""
        self._store_chunk()
        if not self._shapes:
            self._learn(msgspec.json.encode(example))
        found = {name: shape.column()[0] for name, shape in self._shapes.items()}
        return pa.schema({**found, **self._typed})

    def tables(self, schema: pa.Schema) -> Iterator[pa.Table]:
        own, seen = pa.schema(list(schema)[: -len(self._typed)]), self._seen()
        converters = {name: shape.column()[1] for name, shape in self._shapes.items()}
        self._file.seek(0)
        while self._file.peek(1):
            lines, table, typed = pickle.load(self._file)
            if table is None or table.schema != seen:
                table = _parse(lines, seen)
            if table is None:
                rows = [
                    {name: converters[name](v) for name, v in row.items() if v is not None}
                    for row in _decode_lines(lines)
                ]
                table = pa.Table.from_pylist(rows, own)
            yield pa.Table.from_arrays([*table.cast(own).columns, *typed], schema=schema)

    def _store_chunk(self) -> None:
        if not self._values:
            return
        if (table := _parse(self._lines, self._seen())) is None:
            self._learn(self._lines)
        typed = list(map(pa.array, zip(*self._values, strict=True), self._typed.values()))
        pickle.dump((self._lines, table, typed), self._file, pickle.HIGHEST_PROTOCOL)
        self._lines, self._values = bytearray(), []

    def _learn(self, lines: bytes | bytearray) -> None:
        for row in _decode_lines(lines):
            for name, value in row.items():
                self._shapes[name].add(value)

    def _seen(self) -> pa.Schema:
        """Return the types so far. Where there were only nulls, nothing else fits."""
        return pa.schema({name: shape.column(pa.null())[0] for name, shape in self._shapes.items()})


def _parse(lines: bytearray, schema: pa.Schema) -> pa.Table | None:
    """Return the rows as a table, or None if a value does not fit the schema as it is."""
    if not schema.names:
        return None
    try:
        table = pyarrow.json.read_json(
            pa.BufferReader(lines),
            pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines) + 1),
            pyarrow.json.ParseOptions(explicit_schema=schema, unexpected_field_behavior="error"),
        )
        table.validate()
    except (pa.ArrowInvalid, pa.ArrowNotImplementedError):  # The reader has no maps.
        return None
    return table

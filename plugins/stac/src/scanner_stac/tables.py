"""Turns rows of JSON values into Arrow tables, whose types widen as the rows demand."""

import json
from collections import defaultdict

import msgspec
import pyarrow as pa  # type: ignore[import-untyped]
import pyarrow.json  # type: ignore[import-untyped]

from scanner_core import Body
from scanner_stac.shapes import Shape

_decode_lines = msgspec.json.Decoder().decode_lines


class Columns:
    """The types of the rows so far.

    Arrow's JSON reader converts rows that fit them. Only the other rows are examined and converted
    value by value in Python, which is ten times slower.
    """

    def __init__(self, known: Body) -> None:
        """`known` has a value for each column that is there whatever the rows hold."""
        self._shapes = defaultdict[str, Shape](Shape)
        self._learn(msgspec.json.encode(known))

    def add(self, lines: bytes) -> pa.Table | None:
        """Widen the types to hold some lines of JSON. Return their table if they fitted already."""
        if (table := _parse(lines, self.seen)) is None:
            self._learn(lines)
        return table

    def types(self) -> dict[str, pa.DataType]:
        """Return the types to write, which are text where `seen` has only nulls."""
        return {name: shape.column()[0] for name, shape in self._shapes.items()}

    def table(self, lines: bytes) -> pa.Table:
        """Return lines that were added as a table of the types in `seen`."""
        if (table := _parse(lines, self.seen)) is not None:
            return table
        converters = {name: shape.column()[1] for name, shape in self._shapes.items()}
        rows = [
            {name: converters[name](value) for name, value in row.items() if value is not None}
            for row in _decode_lines(lines)
        ]
        # The last way has maps, but imports pandas. Unlike msgspec, `json` writes NaN.
        table = _parse("\n".join(map(json.dumps, rows)).encode(), self.seen)
        return pa.Table.from_pylist(rows, self.seen) if table is None else table

    def _learn(self, lines: bytes) -> None:
        for row in _decode_lines(lines):
            for name, value in row.items():
                self._shapes[name].add(value)
        # Where there were only nulls, nothing else fits.
        self.seen = pa.schema({n: shape.column(pa.null())[0] for n, shape in self._shapes.items()})


def _parse(lines: bytes, schema: pa.Schema) -> pa.Table | None:
    """Return the rows as a table, or None if a value does not fit the schema as it is."""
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

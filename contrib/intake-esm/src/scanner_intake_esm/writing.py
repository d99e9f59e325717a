"""The `intake_esm` output."""

import logging
from collections.abc import Iterator
from pathlib import Path
from typing import Any, BinaryIO, Literal

import attrs
import msgspec

from scanner_core import (
    Body,
    Feed,
    ScannerError,
    WholeFile,
    nearest,
    option,
    replacing,
    write_table,
)

_FORMATS = {
    **dict.fromkeys((".nc", ".nc3", ".nc4", ".cdf", "application/x-netcdf"), "netcdf"),
    **dict.fromkeys((".zarr", "application/vnd.zarr"), "zarr"),
}
_OWN = ("path", "format", "collection_id", "item_id")
_VARIABLE = "variable"
_VARIABLE_FACETS = ("variable_id", "variable", "var", "variable_name")


@attrs.define
class IntakeEsmOutput(WholeFile):
    """An intake-esm catalogue of the NetCDF and Zarr data: a JSON file with a CSV beside it."""

    path: Path = option("The JSON file. The table gets the same name with the suffix .csv.")
    description: str = option("Of the catalogue.", "")
    columns: list[str] = option("The facets to write. Default: all with single values.", [])
    groupby_attrs: list[str] = option("The columns whose values make one dataset.", ["item_id"])
    variable_facet: str | None = option(
        "The facet that names a file's variable. Default: the first of "
        f"{', '.join(_VARIABLE_FACETS)}, else the first of the file's `variables`.",
        None,
    )
    format: Literal["netcdf", "zarr", "opendap", "reference"] | None = option(
        "Write all data assets, as this format. Default: those known as NetCDF or Zarr.", None
    )

    hooks_version = 1
    result_version = 1
    namespaces = ("assets",)

    def __attrs_post_init__(self) -> None:
        if self.path.suffix != ".json":
            raise ValueError("path must end in .json")

    def files(self) -> list[Path]:
        return [self.path, self.path.with_suffix(".csv")]

    def fill(self, file: BinaryIO, feed: Feed) -> None:
        table = self.files()[1]
        with replacing(table) as rows:
            columns = write_table(rows, self._rows(feed))
            if not columns:
                every = (*_OWN, _VARIABLE, *self.groupby_attrs)
                columns = write_table(rows, [], [*dict.fromkeys(every)])
            for name in self.groupby_attrs:
                if name not in columns:
                    raise ScannerError(
                        f"groupby_attrs names '{name}', which is no column. "
                        + nearest(name, columns)
                    )
        file.write(msgspec.json.format(msgspec.json.encode(self._header(table, columns))) + b"\n")

    def _header(self, table: Path, columns: list[str]) -> dict[str, Any]:
        # Under pandas 3, intake-esm cannot load what is grouped by one column alone.
        groups = self.groupby_attrs + ["format"] * (len(self.groupby_attrs) == 1)
        return {
            "esmcat_version": "0.1.0",
            "id": self.path.stem,
            "description": self.description,
            "catalog_file": table.name,
            "attributes": [{"column_name": name} for name in columns if name not in _OWN[:2]],
            "assets": {"column_name": "path", "format_column_name": "format"},
            "aggregation_control": {
                "variable_column_name": _VARIABLE,
                "groupby_attrs": groups,
                "aggregations": [{"type": "union", "attribute_name": _VARIABLE}],
            },
        }

    def _rows(self, feed: Feed) -> Iterator[list[Body]]:
        seen = written = 0
        for batch in feed.records("assets"):
            rows = list(filter(None, (self._row(record.body) for record in batch.records)))
            seen, written = seen + len(batch.records), written + len(rows)
            yield rows
        if seen and not written:
            logging.getLogger(__name__).warning(
                "%s is empty: no asset is known as NetCDF or Zarr data. Set `format`.", self.path
            )

    def _row(self, body: Body) -> Body | None:
        facets = body["properties"]
        format = (
            self.format
            or _FORMATS.get(str(facets.get("media_type")))
            or _FORMATS.get(body.get("extension", "").lower())
        )
        if not format or "data" not in body["categories"]:
            return None
        row = {
            "path": body["location"],
            "format": format,
            "collection_id": body["collection_id"],
            "item_id": body["item_id"],
            _VARIABLE: self._variable(facets),
        }
        for name in self.columns or facets:
            value = facets.get(name)
            if self.columns or not isinstance(value, list | dict):
                is_taken = name in row and row[name] != value and value is not None
                row.setdefault(f"properties.{name}" if is_taken else name, value)
        return row

    def _variable(self, facets: Body) -> str:
        """intake-esm cannot join files whose variable is empty, so there is always one."""
        for name in [self.variable_facet] if self.variable_facet else _VARIABLE_FACETS:
            if isinstance(value := facets.get(name), str) and value:
                return value
        match facets.get("variables"):
            case [{"name": str(first)}, *_] | [str(first), *_]:
                return first
        return "unknown"

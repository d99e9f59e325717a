"""Zarr 2 and 3, read through the asset so that any input can serve a store."""

import base64
import os
import struct
import warnings
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from itertools import islice
from typing import Any, NoReturn

import numpy as np
import zarr
from numpy.typing import NDArray
from zarr.abc.store import ByteRequest, OffsetByteRequest, RangeByteRequest, Store
from zarr.core.buffer import Buffer, BufferPrototype

from scanner_core import Asset, ScannerError, reason
from scanner_netcdf.header import MOST_VARIABLES, Header, Variable, check_count

MOST_MEMBER_BYTES = 500_000_000
_DEEPEST = 32


@contextmanager
def open_store(asset: Asset) -> Iterator[Header]:
    try:
        with warnings.catch_warnings():
            # zarr remarks on stray files, and on codecs that its specification lacks.
            warnings.simplefilter("ignore")
            root = zarr.open(store=_AssetStore(asset), mode="r")
            if isinstance(root, zarr.Array):
                yield Header({}, [_variable(asset.name.removesuffix(".zarr"), root)])
                return
            nodes = dict(islice(root.members(max_depth=_DEEPEST), MOST_VARIABLES + 1))
            check_count(len(nodes))
            variables = [_variable(p, n) for p, n in nodes.items() if isinstance(n, zarr.Array)]
            groups = {p: n.attrs.asdict() for p, n in nodes.items() if isinstance(n, zarr.Group)}
            yield Header(root.attrs.asdict(), variables, groups)
    except (ValueError, TypeError, KeyError, RuntimeError, FileNotFoundError) as error:
        raise ScannerError(f"the Zarr store is damaged: {reason(error)}") from error


def _variable(path: str, array: Any) -> Variable:
    attributes = dict(array.attrs)
    if array.metadata.zarr_format == 2:
        names = attributes.get("_ARRAY_DIMENSIONS")
        # Zarr's default of 0 is the equator, or the first time, far more often than a gap.
        if array.fill_value and array.dtype.kind in "iuf":
            attributes.setdefault("_FillValue", array.fill_value)
    else:
        names = array.metadata.dimension_names
        if isinstance(fill := attributes.get("_FillValue"), str):
            with suppress(ValueError, struct.error):  # xarray writes floats in base 64.
                (attributes["_FillValue"],) = struct.unpack("<d", base64.b64decode(fill))
    if array.dtype.kind == "M":
        attributes["units"] = "seconds since 1970-01-01"
        attributes["calendar"] = "proleptic_gregorian"
    elif array.dtype.kind == "m":
        attributes["units"] = "seconds"
    is_named = names and len(names) == array.ndim and all(isinstance(n, str) for n in names)
    dimensions = tuple(names) if names and is_named else ()
    return Variable(path, array.shape, attributes, dimensions, partial(_read, array))


def _read(array: Any, rows: slice) -> NDArray[Any] | None:
    if array.dtype.kind not in "iufMmSUT":
        return None  # Objects may be pickled, and reading them would run their code.
    values = np.array(array[rows] if array.shape else array[()])
    if (kind := array.dtype.kind) in "Mm":
        return values.astype(f"{kind}8[s]").astype(np.int64)
    return values


class _AssetStore(Store):
    supports_writes = supports_deletes = False
    supports_listing = True

    def __init__(self, asset: Asset) -> None:
        super().__init__(read_only=True)
        self._asset = asset

    def __eq__(self, other: object) -> bool:
        return self is other

    def __repr__(self) -> str:
        return self._asset.name

    async def get(
        self, key: str, prototype: BufferPrototype, byte_range: ByteRequest | None = None
    ) -> Buffer | None:
        try:
            with self._asset.open(key) as file:
                start, end = 0, file.seek(0, os.SEEK_END)
                if isinstance(byte_range, RangeByteRequest):
                    start, end = byte_range.start, min(byte_range.end, end)
                elif isinstance(byte_range, OffsetByteRequest):
                    start = byte_range.offset
                elif byte_range:
                    start = max(end - byte_range.suffix, 0)
                if end - start > MOST_MEMBER_BYTES:
                    raise ScannerError(f"'{key}' passes the limit of {MOST_MEMBER_BYTES:,} bytes")
                file.seek(start)
                return prototype.buffer.from_bytes(file.read(max(end - start, 0)))
        except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
            return None

    async def get_partial_values(
        self, prototype: BufferPrototype, key_ranges: Iterable[tuple[str, ByteRequest | None]]
    ) -> list[Buffer | None]:
        return [await self.get(key, prototype, part) for key, part in key_ranges]

    async def exists(self, key: str) -> bool:
        folder, _, name = key.rpartition("/")
        return name in self._asset.members(folder)

    async def list_dir(self, prefix: str) -> AsyncIterator[str]:
        for name in self._asset.members(prefix.strip("/")):
            yield name

    def _refuse(self, *arguments: Any) -> NoReturn:
        raise NotImplementedError("a store is only read, and its chunks are never listed")

    set = delete = list = list_prefix = _refuse  # type: ignore[assignment]

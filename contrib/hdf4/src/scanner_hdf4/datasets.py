"""HDF4's scientific datasets, and the tables that hold a swath's coordinates, as a `Header`."""

from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pyhdf.error import HDF4Error  # type: ignore[import-untyped]
from pyhdf.HDF import HDF  # type: ignore[import-untyped]
from pyhdf.SD import SD  # type: ignore[import-untyped]
from pyhdf.VS import VS  # type: ignore[import-untyped]

from scanner_core import Asset, ScannerError
from scanner_hdf4.descriptors import has_external_arrays
from scanner_netcdf import Header, Variable


@contextmanager
def open_hdf4(asset: Asset) -> Iterator[Header]:
    with asset.as_file() as path, open(path, "rb") as file, ExitStack() as stack:
        is_external = has_external_arrays(file)
        name = path if path.isascii() else f"/dev/fd/{file.fileno()}"  # pyhdf cannot encode all.
        try:
            stack.callback((datasets := SD(name)).end)
            attributes, variables = _attributes(datasets), _datasets(datasets, is_external, stack)
            if "SwathName" in str(attributes.get("StructMetadata.0")):
                stack.callback((whole := HDF(name)).close)
                stack.callback((tables := VS(whole)).end)
                variables += _tables(tables)
            yield Header(attributes, variables, format="HDF4")
        except HDF4Error as error:
            raise ScannerError(f"the HDF4 structure is damaged: {error}") from error


def _datasets(file: Any, is_external: bool, stack: ExitStack) -> list[Variable]:
    datasets = [file.select(index) for index in range(file.info()[0])]
    for each in datasets:
        stack.callback(each.endaccess)
    counts = Counter(each.info()[0] for each in datasets)
    variables = []
    for index, dataset in enumerate(datasets):
        name, rank, lengths, *_ = dataset.info()
        shape = tuple(np.ravel(lengths).tolist()) if rank else ()
        # HDF-EOS names a dimension `XDim:Grid`, and two grids may have fields of one name.
        names = [dataset.dim(number).info()[0].partition(":") for number in range(rank)]
        own = name.partition(":")[0] if dataset.iscoordvar() else name.replace("/", "_")
        if counts[name] > 1:
            own = f"{(names and names[0][2]) or index}/{own}"
        attributes = _attributes(dataset)
        if "calibrated_nt" in attributes and {"scale_factor", "add_offset"} <= attributes.keys():
            # HDF4 subtracts the offset before scaling, where CF adds it after.
            attributes["add_offset"] *= -attributes["scale_factor"]
        read = partial(_read, None if is_external else dataset, shape)
        variables.append(Variable(own, shape, attributes, tuple(n[0] for n in names), read))
    return variables


def _read(dataset: Any, shape: tuple[int, ...], rows: slice) -> NDArray[Any] | None:
    if dataset is None or not shape or dataset.checkempty():
        return None
    wanted, rest = range(shape[0])[rows], len(shape) - 1
    start, stride = [wanted.start, *[0] * rest], [wanted.step, *[1] * rest]
    try:
        return np.asarray(dataset.get(start, [len(wanted), *shape[1:]], stride))
    except ValueError as error:  # pyhdf raises this when the library cannot decode the values.
        raise HDF4Error(f"{dataset.info()[0]}: {error}") from error


def _tables(tables: Any) -> list[Variable]:
    """HDF-EOS2 stores a field of one dimension as a table of one column, with no class."""
    found = [
        (name, reference, records)
        for name, kind, reference, records, columns, *_ in tables.vdatainfo()
        if name and not kind and columns == 1
    ]
    counts = Counter(name for name, _, _ in found)
    return [
        Variable(
            name if counts[name] == 1 else f"{reference}/{name}",
            (records,),
            {},
            (),
            partial(_read_table, tables, reference, records),
        )
        for name, reference, records in found
    ]


def _read_table(tables: Any, reference: int, records: int, rows: slice) -> NDArray[Any] | None:
    table = tables.attach(reference)
    try:
        values = np.array(table.read(records))
    finally:
        table.detach()
    return values[rows, 0] if values.ndim == 2 else None


def _attributes(owner: Any) -> dict[str, Any]:
    found = owner.attributes().items()
    return {name: each.rstrip("\0") if isinstance(each, str) else each for name, each in found}

"""HDF5, and NetCDF-4 which is stored in it, through h5py's low-level API: it is twice as fast."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, cached_property, partial
from typing import Any, BinaryIO, NamedTuple

import numpy as np
from h5py import h5a, h5d, h5f, h5fd, h5g, h5l, h5o, h5p, h5r, h5t  # type: ignore[import-untyped]

from scanner_core import ScannerError
from scanner_netcdf.header import Header, Variable, check_count
from scanner_netcdf.storage.hdf5_attributes import Attributes, GroupAttributes
from scanner_netcdf.storage.hdf5_memory import Memory
from scanner_netcdf.storage.hdf5_values import Dataset

_BARE_DIMENSION = "This is a netCDF dimension but not a netCDF variable"
_RENAMED = "_nc4_non_coord_"


@contextmanager
def open_hdf5(source: BinaryIO, path: str | None, has_user_block: bool) -> Iterator[Header]:
    memory = Memory(source, path) if path and not has_user_block else None
    try:
        if path:
            file = h5f.open(os.fsencode(path), h5f.ACC_RDONLY, _local_access())
        else:
            access = _access()
            access.set_fileobj_driver(h5fd.fileobj_driver, source)
            file = h5f.open(b"asset", h5f.ACC_RDONLY, access)
        objects = [h5o.open(file, b"/")]
        try:
            yield _header(objects, None if has_user_block else source, memory)
            if memory:
                memory.keep()
        except BaseException:
            # The traceback would keep these, and so the file, open.
            for each in (*objects, file):
                each.close()
            raise
    except (OSError, KeyError, RuntimeError) as error:
        # HDF5's own complaints have no errno; a fault of the disk or network must stay one.
        if getattr(error, "errno", None) or type(error) not in (OSError, KeyError, RuntimeError):
            raise
        raise ScannerError(_explained(str(error))) from error


def _explained(message: str) -> str:
    if "file signature not found" in message:
        return "not NetCDF or HDF5: it does not start with the signature of either"
    if sizes := re.search(r"truncated file: eof = (\d+).*stored_eof = (\d+)", message):
        return f"the file is truncated: it has {int(sizes[1]):,} of {int(sizes[2]):,} bytes"
    return f"the HDF5 structure is damaged: {message}"


def _access() -> Any:
    access = h5p.create(h5p.FILE_ACCESS)
    # A lock would stop a model from writing, and many shared file systems have none.
    access.set_file_locking(False, True)
    # Each chunk is read once, and a cache is slow to set up for every dataset.
    access.set_cache(0, 0, 0, 0)
    return access


_local_access = cache(_access)


def _header(objects: list[Any], source: BinaryIO | None, memory: Memory | None) -> Header:
    """Read the structure below the root, `objects[0]`, and add all that is opened to `objects`."""
    root, links = objects[0], []

    def note(path: bytes, link: Any) -> None:
        # A soft link may lead to an external one, and that to another file.
        if link.type == h5l.TYPE_HARD:
            links.append((path, link.u))

    root.links.visit(note, info=True)
    check_count(len(links))
    variables, groups, scales = [], {}, _Scales()
    for key in links:
        name = key[0].decode(errors="replace").replace(_RENAMED, "")
        if memory and (recalled := memory.recall(key)):
            dataset = Dataset(name, partial(_open, objects, key[0]), source, recalled)
        elif isinstance(member := _open(objects, key[0]), h5d.DatasetID):
            dataset = Dataset(name, member, source, None)
            if memory:
                memory.note(key, dataset.description)
        else:
            if isinstance(member, h5g.GroupID):
                groups[name] = GroupAttributes(member)
            continue
        if variable := _variable(dataset, scales):
            variables.append(variable)
    return Header(GroupAttributes(root), variables, groups)


def _open(objects: list[Any], path: bytes) -> Any:
    try:
        member = h5d.open(objects[0], path)  # Quicker than the call for any object.
    except KeyError:
        member = h5o.open(objects[0], path)
    objects.append(member)
    return member


def _variable(dataset: Dataset, scales: "_Scales") -> Variable | None:
    """Return None for a dataset that only stands for a dimension."""
    attributes = Attributes(dataset)
    names = attributes.keys()
    dimensions: Any = partial(scales.names, dataset, attributes)
    if "CLASS" in names and ("_Netcdf4Dimid" in names or attributes["CLASS"] == "DIMENSION_SCALE"):
        own = dataset.name.rpartition("/")[2]
        scales.found.append(_Scale(dataset, own, attributes))
        if "units" not in names and str(attributes.get("NAME")).startswith(_BARE_DIMENSION):
            return None
        if len(dataset.description.shape) == 1:
            dimensions = (own,)
    return Variable(
        dataset.name,
        dataset.description.shape,
        attributes,
        dimensions,
        dataset.read,
        dataset.is_scattered,
    )


def _attached_scales(dataset: Any) -> list[Any]:
    attribute = h5a.open(dataset, b"DIMENSION_LIST")
    kind = attribute.get_type()
    # h5py cannot read the newer kind of reference, which may also point into another file.
    if not (isinstance(kind, h5t.TypeVlenID) and kind.get_super().equal(h5t.STD_REF_OBJ)):
        return []
    attribute.read(lists := np.empty(attribute.shape, attribute.dtype))
    return [h5r.dereference(each[0], dataset) for each in lists if len(each)]


class _Scale(NamedTuple):
    """A dataset that stands for a dimension."""

    dataset: Dataset
    name: str
    attributes: Attributes


class _Scales:
    """Names a dataset's dimensions, by the cheapest way that is sure."""

    def __init__(self) -> None:
        self.found: list[_Scale] = []

    @cached_property
    def _by_room(self) -> dict[int, str]:
        """Empty unless each dimension has a length of its own, with one unlimited at most."""
        named = {
            room[0]: each.name for each in self.found if (room := each.dataset.description.room)
        }
        return named if len(named) == len(self.found) else {}

    @cached_property
    def _by_number(self) -> dict[str, str]:
        return {str(each.attributes.get("_Netcdf4Dimid")): each.name for each in self.found}

    @cached_property
    def _by_dataset(self) -> dict[Any, str]:
        return {each.dataset.id: each.name for each in self.found}

    def names(self, dataset: Dataset, attributes: Attributes) -> tuple[str, ...]:
        room = dataset.description.room
        found: list[str | None] = []
        if "_Netcdf4Coordinates" in attributes:
            found = list(map(self._by_room.get, room))
            if not all(found):
                numbers = np.ravel(attributes["_Netcdf4Coordinates"])
                found = [self._by_number.get(str(each)) for each in numbers]
        if not (found and all(found)) and "DIMENSION_LIST" in attributes:
            found = list(map(self._by_dataset.get, _attached_scales(dataset.id)))
        if not found and "DimensionNames" in attributes:  # As NASA's GPM products have it.
            found = [*str(attributes["DimensionNames"]).split(",")]
        names = tuple(filter(None, found))
        return names if len(names) == len(room) else ()

"""HDF5 attributes as plain values. Each costs several calls, so none is read until it is wanted."""

from collections.abc import Iterator, KeysView, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any

import numpy as np
from h5py import h5, h5a, h5t  # type: ignore[import-untyped]

from scanner_netcdf.header import attribute_text, attribute_value

if TYPE_CHECKING:
    from scanner_netcdf.storage.hdf5_values import Dataset

NUMBERS = (h5t.TypeIntegerID, h5t.TypeFloatID, h5t.TypeEnumID)
_USUAL = ((h5t.IEEE_F64LE, "<f8"), (h5t.IEEE_F32LE, "<f4"), (h5t.STD_I32LE, "<i4"))
_ANY_TEXT = h5t.py_create(np.dtype(object))
_TEXTS = frozenset(
    ("units", "standard_name", "long_name", "bounds", "calendar", "axis", "coordinates", "NAME")
)
_SHORT = 80
_POINTER = 16
"""The stored size of each text of variable length."""
_SHORT_TEXT_DTYPE = np.dtype(f"S{_SHORT}")
_SHORT_TEXT = h5t.py_create(_SHORT_TEXT_DTYPE)
_BOOKKEEPING = frozenset(("_NCProperties", "_nc3_strict", "_Netcdf4Dimid"))


class Attributes(Mapping[str, Any]):
    """A dataset's attributes."""

    def __init__(self, dataset: "Dataset") -> None:
        self._dataset, self._stored = dataset, dataset.description.names
        self._values = dict(dataset.description.values)

    def __iter__(self) -> Iterator[str]:
        return iter(self._stored)

    def __len__(self) -> int:
        return len(self._stored)

    def __contains__(self, name: object) -> bool:
        return name in self._stored

    def keys(self) -> KeysView[str]:
        return self._stored.keys()

    def __getitem__(self, name: str) -> Any:
        if name not in self._values:
            attribute = h5a.open(self._dataset.id, self._stored[name])
            self._values[name] = value = _attribute(attribute, name in _TEXTS)
            if not self._dataset.is_recalled and _is_inline(attribute, value):
                self._dataset.description.values[name] = value
        return self._values[name]

    def get(self, name: str, default: Any = None) -> Any:
        return self[name] if name in self._stored else default


class GroupAttributes(Mapping[str, Any]):
    """A group has dozens of attributes, so they are listed only if all are wanted."""

    def __init__(self, group: Any) -> None:
        self._group = group
        self._stored: dict[str, bytes] = {}

    def __iter__(self) -> Iterator[str]:
        self._stored = _names(self._group)
        return (name for name in self._stored if name not in _BOOKKEEPING)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __contains__(self, name: object) -> bool:
        return name in self._stored or bool(name and h5a.exists(self._group, str(name).encode()))

    def __getitem__(self, name: str) -> Any:
        if name not in self:
            raise KeyError(name)
        return self.get(name)

    def get(self, name: str, default: Any = None) -> Any:
        stored = self._stored.get(name)
        if not (stored or (name and h5a.exists(self._group, stored := name.encode()))):
            return default
        return _attribute(h5a.open(self._group, stored))


def attribute_names(dataset: Any) -> dict[str, bytes]:
    return _names(dataset, h5.ITER_NATIVE)


def _is_inline(attribute: Any, value: Any) -> bool:
    """Return whether an attribute's value and type are stored with its name."""
    if not value:
        return False
    if isinstance(value, str) and attribute.get_storage_size() % _POINTER:
        return True
    kind = attribute.get_type()
    return not (kind.committed() or (isinstance(kind, h5t.TypeStringID) and kind.is_variable_str()))


def _names(owner: Any, order: int = h5.ITER_INC) -> dict[str, bytes]:
    stored: list[bytes] = []
    h5a.iterate(owner, stored.append, order=order)
    return _decoded(*stored)


@lru_cache(maxsize=256)
def _decoded(*names: bytes) -> dict[str, bytes]:
    return {name.decode(errors="replace"): name for name in names}


def _attribute(attribute: Any, expects_text: bool = False) -> Any:
    """Return text or numbers, or None for references and compounds."""
    try:
        size = attribute.get_storage_size()
    except (OSError, RuntimeError):  # h5py takes the size of an empty one for an error.
        return "" if isinstance(attribute.get_type(), h5t.TypeStringID) else None
    # Numbers of more than one byte have an even size.
    if (expects_text or size % 2) and (short := _short_text(attribute, size)) is not None:
        return short
    kind = attribute.get_type()
    if not isinstance(kind, h5t.TypeStringID):
        if not isinstance(kind, NUMBERS):
            return None
        attribute.read(numbers := np.empty(size // kind.get_size(), dtype_of(kind)), kind)
        return attribute_value(numbers)
    if kind.is_variable_str():
        attribute.read(texts := np.empty(attribute.shape, object), _ANY_TEXT)
    else:
        if (width := kind.get_size()) == size:  # One text, as nearly always.
            attribute.read(text := np.empty(size, np.uint8), kind)
            return attribute_text(text.tobytes())
        attribute.read(texts := np.empty(size // width, f"S{width}"), kind)
    found = [attribute_text(each or b"") for each in texts.flat]
    return found[0] if len(found) == 1 else found


def _short_text(attribute: Any, size: int) -> str | None:
    """Return one short text, or None for anything else.

    Not asking for the type saves two fifths of the time, and most reads are of such texts.
    """
    if size >= _SHORT or size % _POINTER == 0:
        return None
    texts = np.zeros(size, _SHORT_TEXT_DTYPE)  # It has no more elements than bytes.
    try:
        attribute.read(texts, _SHORT_TEXT)
    except (OSError, TypeError):
        return None  # It is not ASCII text, and the caller reads it by its type.
    # A text that does not fill the stored size is padded, or is one of several.
    return attribute_text(text) if size - 1 <= len(text := texts[0]) <= size else None


def dtype_of(kind: Any) -> Any:
    return usual_dtype(kind) or kind.dtype


def usual_dtype(kind: Any) -> str | None:
    """Recognise the usual types at once: h5py takes as long to work one out as to read an axis."""
    for usual, dtype in _USUAL:
        if kind.equal(usual):
            return dtype
    return None

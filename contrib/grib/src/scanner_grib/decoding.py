"""Access to the keys of a message through ecCodes, and a cache for what is decoded."""

from collections.abc import Callable, Hashable
from typing import Any, Generic, Self, TypeVar

import eccodes  # type: ignore[import-untyped]

DecodingError: type[Exception] = eccodes.CodesInternalError
T = TypeVar("T")


class Keys:
    """The keys of one message. Use it as a context manager."""

    def __init__(self, message: bytes) -> None:
        self._handle = eccodes.codes_new_from_message(message)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        eccodes.codes_release(self._handle)

    def __contains__(self, key: str) -> bool:
        return bool(eccodes.codes_is_defined(self._handle, key))

    def __getitem__(self, key: str) -> Any:
        """Return a key's value, or None if this kind of message lacks it."""
        return eccodes.codes_get(self._handle, key) if key in self else None

    def number(self, key: str) -> float:
        return float(eccodes.codes_get(self._handle, key, float))

    def array(self, key: str) -> Any:
        return eccodes.codes_get_array(self._handle, key)

    def offset(self, key: str) -> int | None:
        """Return where a key's bytes start in the message, or None if the message lacks it."""
        return int(eccodes.codes_get_offset(self._handle, key)) if key in self else None


class Cache(Generic[T]):
    """Results by a short key. Unlike `lru_cache`, it keeps no message, which may be megabytes."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._results: dict[Hashable, T] = {}

    def get(self, key: Hashable, compute: Callable[..., T], *arguments: Any) -> T:
        if (result := self._results.get(key)) is None:
            if len(self._results) >= self._size:
                self._results.clear()
            result = self._results[key] = compute(*arguments)
        return result

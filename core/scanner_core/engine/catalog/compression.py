"""Records are stored compressed, with similar records as the dictionary.

A few records of the batch serve, so a worker needs no training and no shared state. Every frame
has a checksum, by which a damaged record is noticed.
"""

import hashlib
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any

from scanner_core.api.errors import ScannerError

NO_DICTIONARY = 0
_FEWEST_FOR_DICTIONARY = 4
_LONGEST_DICTIONARY = 65_536
_TEXTS_FOR_SAMPLE = 350


class DamagedCatalog(ScannerError):
    def __init__(self, cause: object) -> None:
        super().__init__(
            f"the catalog is damaged ({cause}). Restore it from a backup, "
            "or delete it and run again with --take-over."
        )


def compress_all(texts: Sequence[bytes]) -> tuple[int, bytes, list[bytes]]:
    """Return the key of a dictionary, the dictionary, and the compressed texts."""
    dictionary = b""
    if len(texts) >= _FEWEST_FOR_DICTIONARY:
        step = len(texts) // (1 + len(texts) // _TEXTS_FOR_SAMPLE)
        dictionary = b"".join(texts[step // 2 :: step])[:_LONGEST_DICTIONARY]
    key = int.from_bytes(hashlib.sha256(dictionary).digest()[:8]) >> 1 if dictionary else 0
    return key, dictionary, list(map(_compressor(dictionary).compress, texts))


def compress(text: bytes) -> bytes:
    return compress_all([text])[2][0]


class Decompressor:
    def __init__(self, find_dictionary: Callable[[int], bytes | None]) -> None:
        self._find_dictionary = find_dictionary
        self._function = lru_cache(maxsize=64)(self._make)

    def text(self, dictionary: int, data: bytes) -> bytes:
        function = self._function(dictionary)
        try:
            return function(data)
        except Exception as error:
            raise DamagedCatalog(f"a record cannot be read: {error}") from error

    def body(self, dictionary: int, data: bytes) -> bytes:
        """Return a record's body. In an asset, the step cache follows it on a second line."""
        return self.text(dictionary, data).partition(b"\n")[0]

    def _make(self, key: int) -> Callable[[bytes], bytes]:
        import zstandard

        if (dictionary := self._find_dictionary(key) if key else b"") is None:
            raise DamagedCatalog("a dictionary is missing")
        return zstandard.ZstdDecompressor(
            _raw_dictionary(dictionary), format=zstandard.FORMAT_ZSTD1_MAGICLESS
        ).decompress


def _raw_dictionary(data: bytes) -> Any:
    import zstandard

    return zstandard.ZstdCompressionDict(data, zstandard.DICT_TYPE_RAWCONTENT) if data else None


def _compressor(dictionary: bytes) -> Any:
    import zstandard

    parameters = zstandard.ZstdCompressionParameters.from_level(
        1,
        source_size=len(dictionary),
        dict_size=len(dictionary),
        window_log=18,
        format=zstandard.FORMAT_ZSTD1_MAGICLESS,
        write_checksum=True,
    )
    if (raw := _raw_dictionary(dictionary)) is not None:
        raw.precompute_compress(compression_params=parameters)
    return zstandard.ZstdCompressor(dict_data=raw, compression_params=parameters)

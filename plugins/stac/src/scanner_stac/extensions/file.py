"""The file extension: each asset's size and checksum."""

import re
from collections.abc import Sequence

from scanner_core import Body, hookimpl

hooks_version = 1
result_version = 1

# By hex digits: MD5, SHA-1 and SHA-256. SHA-512 and BLAKE2b cannot be distinguished.
_MULTIHASH = {32: "d50110", 40: "1114", 64: "1220"}
_HEX = re.compile("[0-9a-fA-F]+")


@hookimpl
def extend_document(assets: Sequence[tuple[Body, Body]]) -> None:
    for asset, record in assets:
        if "size" in record:
            asset["file:size"] = record["size"]
        if "sha1" in (facets := record["properties"]) or "checksum" in facets:
            for value in facets.get("sha1"), facets.get("checksum"):
                if type(value) is str and len(value) in _MULTIHASH and _HEX.fullmatch(value):
                    asset["file:checksum"] = _MULTIHASH[len(value)] + value.lower()

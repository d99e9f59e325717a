"""URIs as records hold them: always valid UTF-8, whatever bytes a file's name has."""

import re
from collections.abc import Iterator

_NOT_TEXT = re.compile("[\0\udc80-\udcff\ufffd]")
_ESCAPES = re.compile("(?:\ufffd[0-9A-F]{2})+")


def path_to_uri(path: str) -> str:
    """Write NUL, and each byte that is not UTF-8, as U+FFFD and two hex digits.

    U+FFFD itself is escaped too, so different names never meet.
    """
    if path.isascii() and "\0" not in path:
        return path
    return _NOT_TEXT.sub(
        lambda found: "".join(f"\ufffd{b:02X}" for b in found[0].encode(errors="surrogateescape")),
        path,
    )


def uri_to_path(uri: str) -> str:
    """Undo `path_to_uri`, and return a name that the operating system can open."""
    if uri.isascii():
        return uri
    return _ESCAPES.sub(
        lambda found: bytes.fromhex(found[0].replace("\ufffd", "")).decode(
            errors="surrogateescape"
        ),
        uri,
    )


def split_uri(uri: str) -> tuple[str, str]:
    """Return the folder, with its closing slash, and the name."""
    folder, slash, name = uri.rpartition("/")
    return folder + slash, name


def is_within(uri: str, root: str) -> bool:
    """Return whether a URI is the root or lies below it, by whole segments."""
    return f"{uri}/".startswith(root.rstrip("/") + "/")


def parents_of(uri: str) -> Iterator[str]:
    """Yield a URI, then each folder above it, without closing slashes."""
    yield uri
    while "/" in uri:
        uri = uri.rpartition("/")[0]
        yield uri

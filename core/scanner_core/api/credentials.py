"""Keeps credentials out of the URLs that a listing names."""

import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack

from scanner_core.api.inputs import Entry, Unlisted
from scanner_core.api.redaction import without_credentials

_CLASH = (
    "the listing has several URLs that differ only in a credential, such as a password or the "
    "value of `key` or `token`. Credentials are never stored, so these cannot be told apart. "
    "List only one of them"
)


def hiding_credentials(entries: Iterable[Entry | Unlisted]) -> Iterator[Entry | Unlisted]:
    """Remove the credentials from entries' URLs, and report URLs that then become the same.

    Entries with credentials are held back until the end. The other URLs wait in a temporary file.
    """
    signed: dict[str, dict[str, Entry]] = {}
    with ExitStack() as stack:
        plain = None
        for entry in entries:
            if isinstance(entry, Unlisted) or "://" not in (url := entry.name):
                yield entry
            elif (bare := without_credentials(url)) != url:
                entry.name = bare
                signed.setdefault(bare, {})[url] = entry
            else:
                plain = plain or stack.enter_context(tempfile.TemporaryFile())
                plain.write(_line(url))
                yield entry
        listed = set()
        if plain and signed:
            plain.seek(0)
            listed = set(map(_line, signed)).intersection(plain)
    for bare, by_url in signed.items():
        if _line(bare) in listed:  # It has been yielded already, and is an asset by itself.
            yield Unlisted(bare, _CLASH)
        elif len(by_url) > 1:
            yield Entry(bare, error=_CLASH)
        else:
            yield from by_url.values()


def _line(url: str) -> bytes:
    return f"{url!a}\n".encode()

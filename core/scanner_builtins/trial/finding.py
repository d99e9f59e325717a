"""Finds the source that gives a URI, and the asset as that source gives it."""

import os
from collections.abc import Sequence
from contextlib import suppress

from scanner_core import (
    Asset,
    ConfigError,
    Entry,
    is_within,
    path_to_uri,
    split_uri,
    trace_all,
    without_credentials,
)
from scanner_core.cli import Source


def find(sources: Sequence[Source], typed: str) -> tuple[Source, Asset, str]:
    """Take a URI or a local path. Also give a note, if a run would not have such an asset."""
    if not sources:
        raise ConfigError("the config has no inputs")
    uri = path_to_uri(without_credentials(typed) if "://" in typed else os.path.abspath(typed))
    uri = uri.rstrip("/")
    if member := _member(sources, uri):
        return member
    trees = [(s, inside) for s in sources for root in s.roots if (inside := _below(s, root, uri))]
    for source, inside in trees:
        asset, note = _stat(source, inside)
        if source.accepts(split_uri(inside)[0], asset.entry):
            return source, asset, note
    listings = [each for each in sources if not each.roots]
    for source in (each for each in listings if not each.input.is_live):
        for each in source.walk():
            if isinstance(each, Asset) and each.uri in (uri, typed):
                return source, each, ""
    if trees:
        return trees[0][0], _stat(*trees[0])[0], "the source's filters drop it"
    source, (folder, name) = (listings or sources)[0], split_uri(uri)
    note = "" if source.input.is_live else "no source gives it"
    return source, source.asset(folder, Entry(name)), note


def _member(sources: Sequence[Source], uri: str) -> tuple[Source, Asset, str] | None:
    """Find a member of an archive through the source that gives the archive."""
    around, mark, path = uri.rpartition("!/")
    if not (mark and any(each.archives and each.archives.format_of(around) for each in sources)):
        return None
    source, archive, note = find(sources, around)
    if not (source.archives and source.archives.format_of(archive.uri)):
        return None
    asset, missing = _stat(source, archive.uri + mark + path)
    if not source.accepts(split_uri(asset.uri)[0], asset.entry):
        note = note or "the source's filters drop it"
    [trace] = trace_all(source, [archive], source.timeout)
    hidden = "" if trace.state == "kept" else f"its archive is {trace.state}"
    return source, asset, note or hidden or missing


def _below(source: Source, root: str, uri: str) -> str | None:
    if is_within(uri, root):
        return uri
    local = path_to_uri(source.storage.local_path(root) or "")
    return root + uri[len(local) :] if local and is_within(uri, local) else None


def _stat(source: Source, uri: str) -> tuple[Asset, str]:
    folder, name = split_uri(uri)
    entry, note = Entry(name), "there is no such file"
    with suppress(FileNotFoundError, NotADirectoryError):
        entry, note = source.storage.stat(uri), ""
    entry.name = name
    if not entry.is_store and os.path.isdir(source.storage.local_path(uri) or ""):
        raise ConfigError(f"{uri} is a folder; name one asset in it")
    return source.asset(folder, entry), note

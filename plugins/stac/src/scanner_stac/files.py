"""Writes many small files, each whole or not at all, and waits for the disk only once."""

import ctypes
import os
import sys
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from scanner_core import replacing

_FEW = 20
"""Up to this many are synced one by one, which does not wait for other programs' writes."""


def put(path: Path, content: bytes) -> None:
    """Write a file, unless it has this content already."""
    if _differs(path, content):
        _write(path, content)


def put_all(folder: Path, contents: Mapping[str, bytes | None]) -> None:
    """Do as `put` for files of one folder. A file whose content is None is deleted."""
    changed, prefix = {}, f"{folder}/"
    for name, content in contents.items():
        if not os.access(prefix + name, os.F_OK):  # Much faster than an exception.
            if content is not None:
                changed[name] = content
        elif content is None:
            os.unlink(prefix + name)
        elif _differs(prefix + name, content):
            changed[name] = content
    if len(changed) <= _FEW or sys.platform != "linux":
        for name, content in changed.items():
            _write(folder / name, content)
        return
    folder.mkdir(parents=True, exist_ok=True)
    # A run that is killed leaves these, and the next one uses the same names.
    moves = [(f"{folder}/.{n}.partial", f"{folder}/{name}") for n, name in enumerate(changed)]
    descriptor = os.open(folder, os.O_RDONLY)  # syncfs reports write errors from now on.
    try:
        for (partial, target), content in zip(moves, changed.values(), strict=True):
            with open(partial, "wb") as file, suppress(FileNotFoundError):
                file.write(content)
                os.chmod(file.fileno(), os.stat(target).st_mode)
        if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
            raise OSError(code := ctypes.get_errno(), os.strerror(code), folder)
    finally:
        os.close(descriptor)
    for partial, target in moves:
        os.replace(partial, target)


def _write(path: Path, content: bytes) -> None:
    with replacing(path) as file:
        file.write(content)


def _differs(path: Path | str, content: bytes) -> bool:
    with suppress(FileNotFoundError), open(path, "rb") as file:
        return file.read() != content
    return True

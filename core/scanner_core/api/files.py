"""Local files: where they are mounted, and how to replace one atomically."""

import os
import re
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


def written_paths(path: Path) -> list[Path]:
    """Return a file and the temporary file that `replacing` makes beside it."""
    real = Path(os.path.realpath(path))
    return [path, real.with_name(f".{real.name}.partial")]


@contextmanager
def replacing(path: Path) -> Iterator[BinaryIO]:
    """Open a file that atomically replaces `path`, with its permissions, if the block succeeds."""
    if path.exists() and not path.is_file():  # A pipe or device, such as /dev/stdout.
        with path.open("wb") as stream:
            yield stream
        return
    target, partial = Path(os.path.realpath(path)), written_paths(path)[1]
    target.parent.mkdir(parents=True, exist_ok=True)
    partial.unlink(missing_ok=True)
    try:
        with partial.open("xb") as file:
            with suppress(FileNotFoundError):
                partial.chmod(stat.S_IMODE(target.stat().st_mode))
            yield file
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    finally:
        partial.unlink(missing_ok=True)


def mounts(table: Path = Path("/proc/self/mounts")) -> dict[str, str]:
    """Return the type of file system at each mount point, where the system has such a table."""
    rows = (line.split(b" ") for line in table.read_bytes().splitlines()) if table.exists() else ()
    return {
        os.fsdecode(re.sub(rb"\\([0-7]{3})", lambda c: bytes([int(c[1], 8)]), point)): kind.decode()
        for _, point, kind, *_ in rows
    }

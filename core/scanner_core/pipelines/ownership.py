"""The files that a pipeline has written, so that it replaces no others."""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

from scanner_core.api.files import replacing
from scanner_core.api.ids import digest
from scanner_core.api.uris import path_to_uri
from scanner_core.engine.config.overwrites import OverwriteGuard, Owner, mark_owner
from scanner_core.engine.yaml_config.structure import Mistakes
from scanner_core.pipelines.cache import cache_folder
from scanner_core.pipelines.file import Pipeline


class _Writer(NamedTuple):
    """What the guard needs of a step that writes files and is not an output."""

    files: Sequence[Path]

    def paths(self) -> Sequence[Path]:
        return self.files

    def wrote(self, file: Path) -> None:
        return None


def check_pipeline_overwrites(
    pipeline: Pipeline,
    summary: Path | None = None,
    take_over: bool = False,
    jobs: Sequence[str] = (),
) -> None:
    """Raise ConfigError if a step or the summary would replace what Scanner did not write."""
    steps = [step for job in pipeline.only(jobs) for step in job.steps]
    written = {path for job in pipeline.jobs for step in job.steps for path in step.writes}
    read = {path for step in steps for path in step.reads} - written
    needed, own = [pipeline.file, *read], _own_paths(pipeline)
    guard = OverwriteGuard(needed, [path for path in read if path.is_dir()], take_over)
    with Mistakes() as mistakes:
        # A reader that writes, as `scan` does, checks its own files.
        for step in (each for each in steps if each.writes and each.kind != "input"):
            output: Any = step.plugin if step.kind == "output" else _Writer(step.plugin.paths())
            with mistakes.noted():
                guard.check_output(
                    step.name, output, _owner(pipeline), lambda p: _name(pipeline, p) in own
                )
        if summary:
            guard.needed = [*needed, *written]
            guard.check_summary(summary)


@contextmanager
def owning(pipeline: Pipeline, paths: Sequence[Path]) -> Iterator[None]:
    """Record, around a step that writes them, that these paths are the pipeline's."""
    own = _own_paths(pipeline)
    if new := {_name(pipeline, path) for path in paths if not path.is_char_device()} - own:
        try:
            with replacing(_list_file(pipeline)) as file:
                file.write(msgspec.json.encode(sorted(own | new)))
        except OSError as error:
            # Beside a read-only pipeline file there is no list, and the marks on the files decide.
            if error.errno not in (errno.EACCES, errno.EPERM, errno.EROFS):
                raise
    yield
    mark_owner(paths, _owner(pipeline))


def _owner(pipeline: Pipeline) -> Owner:
    return Owner(digest(ascii(pipeline.file.name)), pipeline.file)


def _own_paths(pipeline: Pipeline) -> set[str]:
    file = _list_file(pipeline)
    return msgspec.json.decode(file.read_bytes(), type=set[str]) if file.exists() else set()


def _list_file(pipeline: Pipeline) -> Path:
    return cache_folder(pipeline.file) / "written.json"


def _name(pipeline: Pipeline, path: Path) -> str:
    return path_to_uri(
        os.path.relpath(os.path.realpath(path), os.path.realpath(pipeline.file.parent))
    )

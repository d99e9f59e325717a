"""Refuses, before any work, to replace a file that Scanner did not write there."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any, NamedTuple

import attrs
import msgspec

from scanner_core.api.errors import ConfigError
from scanner_core.api.options import options_of
from scanner_core.api.outputs import Output
from scanner_core.api.uris import is_within, path_to_uri, split_uri
from scanner_core.engine.catalog.database import Database, is_catalog, own_paths
from scanner_core.engine.catalog.written_paths import has_asset, is_written_path
from scanner_core.engine.config.run_config import Config
from scanner_core.engine.yaml_config.structure import Mistakes

_ATTRIBUTE = "user.scanner.owner"
_LARGEST_SUMMARY = 16_000_000


class Owner(NamedTuple):
    """A catalog or a pipeline."""

    id: str
    file: Path

    @property
    def mark(self) -> str:
        return f"{self.id}\n{path_to_uri(os.path.realpath(self.file))}"


def mark_owner(paths: Iterable[Path], owner: Owner) -> None:
    """Note on files who wrote them, so that a take-over by another is noticed.

    Not every file system has extended attributes. There, the owner's own list of paths decides.
    """
    for path in paths:
        with suppress(OSError, AttributeError):
            if path.is_file() and _mark_on(path) != owner.mark:
                os.setxattr(path, _ATTRIBUTE, owner.mark.encode())


def files_named_by(plugin: Any) -> list[Path]:
    """Return the paths among a plugin's options."""
    values = [getattr(plugin, each.name, None) for each in options_of(plugin.__class__)]
    values += [member for each in values if isinstance(each, list) for member in each]
    return [each for each in values if isinstance(each, Path)]


@attrs.define
class OverwriteGuard:
    needed: Sequence[Path]
    """What the run reads or keeps. It is never replaced."""
    trees: Sequence[Path]
    """The folders that it scans."""
    take_over: bool
    is_listed: Callable[[str], bool] = lambda path: False

    def check_output(
        self, name: str, output: Output, owner: Owner, wrote: Callable[[Path], bool]
    ) -> None:
        """`wrote` returns whether the owner's list has a path."""
        for path in output.paths():
            mark = _mark_on(path)
            id, _, file = mark.partition("\n")
            # A catalog that was deleted and made again has a new id; one that moved, a new file.
            is_ours = file == owner.mark.partition("\n")[2]
            is_ours = is_ours or (id in ("", owner.id) and path.exists() and wrote(path))
            if path.is_dir():
                self._check_folder(f"the output '{name}'", path, output, is_ours)
            else:
                self._check_file(f"the output '{name}'", path, is_ours, is_scanners=bool(mark))

    def check_summary(self, path: Path) -> None:
        self._check_file("--summary", path, _is_summary(path))

    def check_report(self, option: str, path: Path, opening: bytes) -> None:
        is_ours = False
        if path.is_file() and not is_catalog(path) and not str(path).endswith(("-wal", "-shm")):
            with path.open("rb") as file:
                is_ours = file.read(len(opening)) == opening
        self._check_file(option, path, is_ours)

    def _check_file(
        self, writer: str, path: Path, is_ours: bool, is_scanners: bool = False
    ) -> None:
        real = os.path.realpath(path)
        would = f"{writer} would overwrite {path}"
        if any(real == os.path.realpath(each) for each in self.needed):
            raise ConfigError(f"{would}, which the run needs")
        if is_catalog(path) or is_catalog(Path(real.removesuffix("-wal"))):
            raise ConfigError(f"{would}, which is a catalog")
        if is_ours or not path.is_file():
            return
        if not is_scanners and (self._is_in_tree(real) or self.is_listed(real)):
            raise ConfigError(f"{would}, which is one of the files that the run catalogues")
        if path.stat().st_size and not self.take_over:
            author = "another catalog or pipeline wrote" if is_scanners else "Scanner did not write"
            raise ConfigError(
                f"{would}, which {author} there. Choose another path, or pass --take-over."
            )

    def _check_folder(self, writer: str, folder: Path, output: Output, is_ours: bool) -> None:
        real = os.path.realpath(folder)
        advice = "A scan skips that folder, so give the output one of its own."
        for tree in self.trees:
            if is_within(os.path.realpath(tree), real):
                raise ConfigError(
                    f"{writer} writes to {folder}, and the run scans {tree}. {advice}"
                )
        for file in _files_below(folder) if self._is_in_tree(real) else ():
            if (wrote := output.wrote(file)) is None and (is_ours or self.take_over):
                return
            if not wrote:
                raise ConfigError(f"{writer} writes to {folder}, which holds {file}. {advice}")

    def _is_in_tree(self, real: str) -> bool:
        return any(is_within(real, os.path.realpath(tree)) for tree in self.trees)


def check_overwrites(config: Config, summary: Path | None = None, take_over: bool = False) -> None:
    """Raise ConfigError if an output or the summary would replace what Scanner did not write."""
    guard = _guard_of(config, take_over)
    needed = guard.needed
    paths = [path for each in config.outputs for path in each.output.paths()]
    with ExitStack() as stack, Mistakes() as mistakes:
        db, owner = None, Owner("", config.catalog)
        if config.catalog.exists() and any(path.exists() for path in paths):
            db = stack.enter_context(Database(config.catalog, as_it_is=True))
            if not db.format:
                db = None
        if db:
            owner, known = Owner(db.catalog_id(), config.catalog), db
            guard.is_listed = lambda path: has_asset(known, *split_uri(path_to_uri(path)))
        for each in config.outputs:
            with mistakes.noted():
                guard.check_output(
                    each.name,
                    each.output,
                    owner,
                    lambda path: bool(db and is_written_path(db, path, each.destination)),  # noqa: B023
                )
        if summary:
            attrs.evolve(guard, needed=[*needed, *config.written_paths()]).check_summary(summary)
        if (log := config.logging.get("filename")) and (is_catalog(log) or log in needed):
            raise ConfigError(f"the log would be written into {log}")


def check_report(
    target: Config | Path, option: str, path: Path, opening: bytes, take_over: bool = False
) -> None:
    """Raise ConfigError if a report would replace a file that does not start with `opening`.

    `target` is a config or a catalog, and `option` names the report in the message.
    """
    if isinstance(target, Config):
        guard = _guard_of(target, take_over)
        guard.needed = [*guard.needed, *target.written_paths()]
    else:
        guard = OverwriteGuard(own_paths(target), [], take_over)
    guard.check_report(option, path, opening)


def _guard_of(config: Config, take_over: bool) -> OverwriteGuard:
    plugins = [*(s.input for s in config.sources), *(each.plugin for each in config.plugins())]
    needed = [*own_paths(config.catalog), *(f for each in plugins for f in files_named_by(each))]
    needed += filter(None, (config.file, *(each.file for each in config.descriptions)))
    places = (source.storage.local_path(root) for source in config.sources for root in source.roots)
    return OverwriteGuard(needed, [Path(place) for place in places if place], take_over)


def _mark_on(path: Path) -> str:
    try:
        return os.getxattr(path, _ATTRIBUTE).decode()
    except (OSError, AttributeError):
        return ""


def _is_summary(path: Path) -> bool:
    if not path.is_file() or path.stat().st_size > _LARGEST_SUMMARY or is_catalog(path):
        return False
    try:
        return {"failed", "problems", "notes"} <= set(
            msgspec.json.decode(path.read_bytes(), type=dict)
        )
    except msgspec.DecodeError:
        return False


def _files_below(folder: Path) -> Iterator[Path]:
    return (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)

"""`call`: a Python function as a step, and as a reader."""

import hashlib
import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.machinery import PathFinder
from pathlib import Path
from typing import Any, Literal

import attrs

from scanner_core import (
    Asset,
    Drop,
    ExtractionMethod,
    Facets,
    ScannerError,
    as_text,
    digest,
    hookimpl,
    option,
    plain,
    reason,
)
from scanner_core.pipelines import Context, Row, Rows, RowsInput, Stream, Streams, batched


@cache
def _resolve(name: str, folder: Path | None) -> tuple[Callable[..., Any], str]:
    """Return a function, and a digest of its module."""
    if not all(name.partition(":")):
        raise ScannerError(f"write the function as module:function, not '{name}'")
    try:
        with _looking_first(folder, name.partition(":")[0].partition(".")[0]):
            function = pkgutil.resolve_name(name)
            module = inspect.getmodule(function)
    except (Exception, SystemExit) as error:
        raise ScannerError(f"cannot load {name}: {reason(error)}") from error
    if not callable(function):
        raise ScannerError(f"{name} is not a function")
    return function, _version(module)


@contextmanager
def _looking_first(folder: Path | None, package: str) -> Iterator[None]:
    """Have imports take a folder's package, even if another of that name is loaded."""
    places, others = [str(folder)] if folder else [], {}
    own = getattr(PathFinder.find_spec(package, places), "origin", None)
    if own and own != getattr(sys.modules.get(package), "__file__", None):
        names = [each for each in list(sys.modules) if each.partition(".")[0] == package]
        others = {each: sys.modules.pop(each) for each in names}
    sys.path[:0] = places
    try:
        yield
    finally:
        sys.modules.update(others)
        for place in places:
            sys.path.remove(place)


@cache
def _version(module: object) -> str:
    """Read the file once: a later edit does not change the code that this process runs."""
    file = getattr(module, "__file__", None)
    return hashlib.sha256(Path(file).read_bytes()).hexdigest() if file else ""


@attrs.define(slots=False)
class _Calling(Streams):
    function: str = option("Its name, as `module:function`.")
    arguments: dict[str, Any] = option("Its keyword arguments.", {}, also=["args", "kwargs"])
    folder: Path | None = option(
        "Where to look for the module first. In a pipeline: beside the file.", None
    )

    tables: dict[str, str] = option(
        "In a pipeline: more keyword arguments, each the rows of the earlier job that it names.", {}
    )

    _beside: Path | None = attrs.field(init=False, default=None)
    _tables: dict[str, Rows] = attrs.field(init=False, factory=dict)

    def jobs(self) -> Sequence[str]:
        return list(self.tables.values())

    def _take_tables(self, context: Context) -> None:
        self._tables = {argument: context.jobs[job] for argument, job in self.tables.items()}

    def prepare(self, folder: Path, variables: Mapping[str, str]) -> None:
        self._beside = folder

    def _checked(self, *leading: object) -> str:
        """Refuse arguments that the function does not take, and return a digest of its module."""
        function, version = _resolve(self.function, self.folder or self._beside)
        try:
            inspect.signature(function).bind(*leading, **self.arguments, **self.tables)
        except TypeError as error:
            raise ScannerError(f"{self.function} cannot be called so: {error}") from error
        except ValueError:  # A function written in C may have no signature.
            return ""
        return version

    def _call(self, *leading: object) -> Any:
        function, _ = _resolve(self.function, self.folder or self._beside)
        if len(self._tables) != len(self.tables):
            raise ScannerError("`tables` works only in a pipeline")
        return function(*leading, **self.arguments, **self._tables)

    def _row(self, given: object) -> Row:
        if not isinstance(given, Mapping):
            raise ScannerError(f"{self.function} returned a {type(given).__name__}, not a dict")
        row: Row = plain(given)
        return row

    def _rows(self, given: object) -> Iterator[Row]:
        if isinstance(given, Mapping | str) or not isinstance(given, Iterable | None):
            raise ScannerError(f"{self.function} returned a {type(given).__name__}, not rows")
        return map(self._row, given or ())


@attrs.define(slots=False)
class Call(_Calling, ExtractionMethod):
    """Calls a Python function with each row, or with all of them.

    With a row, it returns a dict of values to add, or None or True for none; False drops the row.
    With all rows, it gets an iterator, and returns or yields the rows for the next step.
    """

    per: Literal["row", "table"] = option("What it is called with. A scan has only rows.", "row")
    parallel: bool = option(
        "In a pipeline, share the rows among all workers. The function must keep no state.", False
    )

    hooks_version = 1
    result_version = 1

    @property
    def works_per_row(self) -> bool:  # type: ignore[override]
        return self.per == "row" and not self.tables

    @property
    def keeps_records(self) -> bool:  # type: ignore[override]
        return self.per == "row"

    @property
    def keeps_state(self) -> bool:  # type: ignore[override]
        return not self.parallel

    @hookimpl
    def tool_version(self) -> str:
        return self._checked(None)

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        if self.per != "row":
            raise ScannerError("`per: table` works only in a pipeline")
        return self._added(facets if self._beside else asset.fields() | asset.facets | facets)

    def stream(self, rows: Rows, context: Context) -> Rows:
        self._take_tables(context)
        if self.per == "table":
            return Stream(lambda: batched(self._rows(self._call(iter(rows)))))
        return Stream(lambda: batched(self._each(rows)))

    def _each(self, rows: Rows) -> Iterator[Row]:
        for row in rows:
            try:
                added = self._added(row)
            except Drop:
                continue
            except Exception as error:
                what = row.get("location") or f"the row {as_text(plain(row))[:200]}"
                raise ScannerError(f"{what}: {reason(error)}") from error
            yield plain(row) | added

    def _added(self, row: Row) -> Row:
        if (given := self._call(row)) is False:
            raise Drop
        return {} if given is None or given is True else self._row(given)


@attrs.define(slots=False)
class CallReader(_Calling, RowsInput):
    """Calls a Python function that returns or yields rows, as dicts."""

    files: list[Path] = option("The files that it reads, which `cache` then watches.", [])

    hooks_version = 1
    result_version = 1

    @hookimpl
    def tool_version(self) -> str:
        return self._checked()

    @hookimpl
    def location(self) -> str:
        return f"{self.function}#{digest(self.arguments)[:8]}"

    def rows(self) -> Iterator[Row]:
        return self._rows(self._call())

    def stream(self, rows: Rows, context: Context) -> Rows:
        self._take_tables(context)
        return super().stream(rows, context)

    def version(self) -> Any:
        if self.tables:
            return None
        return [(s.st_size, s.st_mtime_ns, s.st_ctime_ns) for s in map(Path.stat, self.files)]

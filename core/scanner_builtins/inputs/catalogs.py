"""The `catalog` and `scan` inputs."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path
from typing import Any, Literal

import attrs

from scanner_core import (
    Catalog,
    Config,
    ScannerError,
    hookimpl,
    load_config,
    option,
    path_to_uri,
    run,
)
from scanner_core.cli import to_namespace
from scanner_core.pipelines import Context, Row, Rows, RowsInput, to_row


@attrs.define
class ReadCatalog(RowsInput):
    """The records of one namespace of a catalog, with their facets as columns."""

    path: Path = option("The catalog file.", also=["catalog"])
    namespace: Literal["assets", "items", "facets", "collections"] = option(
        "Which records. `facets` means `items`.", "assets"
    )

    hooks_version = 1
    result_version = 1

    @hookimpl
    def location(self) -> str:
        return path_to_uri(str(self.path))

    def rows(self) -> Iterator[Row]:
        with self._opened() as catalog, catalog.snapshot():
            for batch in catalog.batches(to_namespace(self.namespace)):
                yield from (to_row(record.id, record.body) for record in batch.records)

    def stream(self, rows: Rows, context: Context) -> Rows:
        return self._marked(super().stream(rows, context), context)

    def load(self, folder: Path, context: Context) -> Rows:
        return self._marked(super().load(folder, context), context)

    def version(self) -> Any:
        with Catalog(self.path) as catalog, catalog.snapshot() as position:
            return catalog.id, position

    def _marked(self, rows: Rows, context: Context) -> Rows:
        rows.namespace, rows.input = to_namespace(self.namespace), self
        rows.origin = context.stack.enter_context(self._opened())
        return rows

    def _opened(self) -> AbstractContextManager[Catalog]:
        return Catalog(self.path)


@attrs.define
class _ReadScanned(ReadCatalog):
    """Leaves out what other configs and trial scans have put in the catalog."""

    config: Path = option("The run config.")

    @contextmanager
    def _opened(self) -> Iterator[Catalog]:
        with Catalog(self.path) as catalog, catalog.limited_to(self.config):
            yield catalog


@attrs.define
class Scan(RowsInput):
    """Runs a run config, outputs and all, then returns one namespace of its records."""

    config: Path = option("The run config. It sees the pipeline's variables.", also=["path"])
    namespace: Literal["assets", "items", "facets", "collections"] = option(
        "Which records. `facets` means `items`.", "assets"
    )
    keep_going: bool = option("Continue if assets fail, and end with status 1.", False)

    hooks_version = 1
    result_version = 1

    _checked: Config = attrs.field(init=False, repr=False)

    @hookimpl
    def location(self) -> str:
        return path_to_uri(str(self.config))

    def rows(self) -> Iterator[Row]:
        raise ScannerError("`scan` is a step of pipelines; a run config can read a `catalog`")

    def prepare(self, folder: Path, variables: Mapping[str, str]) -> None:
        self._checked = load_config(self.config, variables)
        if any(source.input.is_live for source in self._checked.sources):
            raise ValueError("the config has a live input, which never ends")

    def stream(self, rows: Rows, context: Context) -> Rows:
        catalog = self._checked.catalog
        summary = run(self._checked, take_over=context.take_over, skip=context.own_paths)
        context.notes += summary.notes
        if summary.problems:
            raise ScannerError("; ".join(summary.problems[:5]))
        for count, what in (
            (summary.failed, "failed; see scanner failures"),
            (summary.corrupt, "have a wrong checksum; see scanner audit"),
        ):
            if count and not summary.ok:
                message = f"{count:,} assets {what} --catalog {catalog}"
                if not self.keep_going:
                    raise ScannerError(f"{message} (to continue, set `keep_going: true`)")
                context.fail(message, count)
        reader = _ReadScanned(path=catalog, namespace=self.namespace, config=self.config)
        return reader.stream(rows, context)

    def paths(self) -> Sequence[Path]:
        written = [path for each in self._checked.outputs for path in each.output.paths()]
        return [self._checked.catalog, *written]

    def version(self) -> None:
        """Its catalog is its cache: a second run reads only what has changed."""

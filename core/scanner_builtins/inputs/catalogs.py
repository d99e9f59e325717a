"""The `catalog` and `scan` inputs."""

from collections.abc import Iterator, Mapping, Sequence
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
        with Catalog(self.path) as catalog, catalog.snapshot():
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
        rows.origin = context.stack.enter_context(Catalog(self.path))
        return rows


@attrs.define
class Scan(RowsInput):
    """Runs a run config, outputs and all, then gives one namespace of its catalog."""

    config: Path = option("The run config. It sees the pipeline's variables.", also=["path"])
    namespace: Literal["assets", "items", "facets", "collections"] = option(
        "Which records. `facets` means `items`.", "assets"
    )
    keep_going: bool = option("Go on if assets fail, and end with status 1.", False)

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
        if summary.failed:
            message = f"{summary.failed:,} assets failed; see scanner failures --catalog {catalog}"
            if not self.keep_going:
                raise ScannerError(f"{message} (to go on, set `keep_going: true`)")
            context.fail(message, summary.failed)
        return ReadCatalog(path=catalog, namespace=self.namespace).stream(rows, context)

    def paths(self) -> Sequence[Path]:
        written = [path for each in self._checked.outputs for path in each.output.paths()]
        return [self._checked.catalog, *written]

    def version(self) -> None:
        """Its catalog is its cache: a second run reads only what has changed."""

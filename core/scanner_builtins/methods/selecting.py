"""Methods that choose rows and columns: in a pipeline, or among a scan's assets and facets."""

from typing import cast

import attrs

from scanner_builtins import cql
from scanner_core import Asset, Drop, ExtractionMethod, Facets, hookimpl, option
from scanner_core.pipelines import Context, Rows, Streams, check_columns

_ADVICE = "Text goes in single quotes; test a column that may be absent with IS NOT NULL."


@attrs.define(slots=False)
class Filter(ExtractionMethod, Streams):
    """Keeps the rows or assets for which a condition holds."""

    where: str = option("CQL2 text, such as `year >= 2005 AND model LIKE 'Had%'`.")
    values: dict[str, str] = option(
        "Text that the condition calls by name, which then needs no quoting.", {}
    )

    hooks_version = 1
    result_version = 2
    is_filter = True
    keeps_records = True

    def __attrs_post_init__(self) -> None:
        condition = cast("cql.Condition", self._bound(cql.parse(self.where)))
        self._test = cql.Predicate(condition, strict=True)

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> None:
        if not self._test(asset.fields() | asset.facets | facets):
            raise Drop

    def stream(self, rows: Rows, context: Context) -> Rows:
        names = cql.required_properties(self._test.condition)
        optional = set(cql.properties(self._test.condition)).difference(names)
        if rows.columns and rows.namespace is None:
            folded = {column.lower() for column in rows.columns}
            absent = sorted(optional - {*rows.columns})
            # A header in another case would otherwise drop or keep every row without a word.
            check_columns([name for name in absent if name.lower() in folded], rows.columns)
            context.notes += [
                f"no row has the column '{name}'"
                for name in absent
                if name.partition(".")[0] not in (*rows.columns, "datetime", "geometry")
            ]
        nested = cql.NestedColumns(names, rows)
        return nested.filtered(nested.added().needing(names, _ADVICE), self._test)

    def _bound(self, node: cql.Expression) -> cql.Expression:
        if isinstance(node, cql.Op):
            return cql.Op(node.op, tuple(map(self._bound, node.args)))
        return self.values.get(node.name, node) if isinstance(node, cql.Property) else node


@attrs.frozen
class Select(ExtractionMethod, Streams):
    """Keeps some columns or facets, in order, and renames them."""

    columns: list[str | dict[str, str]] = option(
        "Names. `{new: old}` renames one.", also=["keys", "facets", "fields"]
    )

    hooks_version = 1
    result_version = 2

    def __attrs_post_init__(self) -> None:
        if not self.columns:
            raise ValueError("name at least one column")
        self._names()

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets:
        chosen = {
            new: value
            for new, old in self._names().items()
            if (value := cql.value_of(facets, old)) is not None
        }
        facets.clear()
        return chosen

    def stream(self, rows: Rows, context: Context) -> Rows:
        names = self._names()
        needed = list(names.values())
        return cql.NestedColumns(needed, rows).added().needing(needed).select(names)

    def _names(self) -> dict[str, str]:
        names: dict[str, str] = {}
        for each in self.columns:
            for new, old in ({each: each} if isinstance(each, str) else each).items():
                if new in names:
                    raise ValueError(f"the column '{new}' is named twice")
                names[new] = old
        return names

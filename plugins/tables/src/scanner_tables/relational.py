"""What `sort`, `join` and `group` share."""

from abc import ABC

from scanner_core.pipelines import RowStep


class Relational(RowStep, ABC):
    hooks_version = 1
    result_version = 1
    libraries = ("duckdb",)

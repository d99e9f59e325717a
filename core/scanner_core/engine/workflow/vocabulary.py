"""Reads a description's `vocabulary`: the allowed values of facets."""

import re
from pathlib import Path
from typing import Any

import msgspec

from scanner_core.api.errors import reason
from scanner_core.engine.yaml_config.nodes import Node, read_document
from scanner_core.engine.yaml_config.structure import convert

_PATTERN = re.compile(r"[\\^$\[]|\.\*")


def read_vocabulary(node: Node) -> dict[str, list[str]]:
    """`node` maps facets to their values, or names a file that does, or names a CMOR table."""
    if not isinstance(node.value, dict):
        path = convert(node, Path)
        if path.suffix.lower() == ".json":
            try:
                table = msgspec.json.decode(path.read_text("utf-8-sig"), type=dict[str, Any])
            except (OSError, ValueError, msgspec.DecodeError) as error:
                raise node.error(f"cannot read {path}: {reason(error)}") from error
            if isinstance(table.get("CV"), dict):
                return _enumerations(table["CV"])
        node = read_document(path)
    return {
        facet: list(each.value) if isinstance(each.value, dict) else convert(each, list[str])
        for facet, each in node.mapping().items()
    }


def _enumerations(table: dict[str, Any]) -> dict[str, list[str]]:
    """Skip the entries of a CMOR table that are patterns, such as that of the licence text."""
    return {
        facet: list(map(str, values))
        for facet, values in table.items()
        if isinstance(values, dict)
        or (isinstance(values, list) and not any(_PATTERN.search(str(each)) for each in values))
    }

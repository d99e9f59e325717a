"""The `json_extract` method."""

import json
from typing import Any

import attrs

from scanner_builtins.methods.related_file import ReadsDocument
from scanner_core import Asset, Facets, ScannerError, hookimpl, option


@attrs.frozen
class JsonKey:
    name: str = option("The facet.")
    key: str = option("A key, or keys and list positions joined by dots.")


@attrs.frozen
class JsonExtract(ReadsDocument):
    """Returns values from a JSON file. A missing key is skipped."""

    extraction_keys: list[str | JsonKey] = option("Each is `{name, key}`, or a key alone.")

    hooks_version = 1
    result_version = 1

    @hookimpl
    def extract(self, asset: Asset, facets: Facets) -> Facets:
        if (content := self.document(asset, facets)) is None:
            return {}
        try:
            # Unlike stricter parsers, this one takes the NaN and byte-order marks of real files.
            document = json.loads(content)
        except ValueError as error:
            raise ScannerError(f"not JSON: {error}") from error
        except RecursionError as error:
            raise ScannerError("nested deeper than the limit of about 1,000 levels") from error
        keys = [JsonKey(name=k, key=k) if isinstance(k, str) else k for k in self.extraction_keys]
        found = {each.name: _find(document, each.key) for each in keys}
        return {name: value for name, value in found.items() if value is not None}


def _find(value: Any, path: str) -> Any:
    if isinstance(value, dict) and path in value:  # A key may itself hold dots.
        return value[path]
    first, _, rest = path.partition(".")
    if isinstance(value, dict) and rest:
        return _find(value.get(first), rest)
    if isinstance(value, list) and first.isdecimal() and int(first) < len(value):
        return _find(value[int(first)], rest) if rest else value[int(first)]
    return None

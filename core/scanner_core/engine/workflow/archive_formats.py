"""The archive formats that `expand` names, with their limits."""

from collections.abc import Iterable, Sequence

import attrs

from scanner_core.api.archives import ArchiveFormat
from scanner_core.api.errors import ScannerError
from scanner_core.api.ids import digest
from scanner_core.api.options import Size, option, options_of, settings
from scanner_core.engine.workflow.configured import configure
from scanner_core.engine.yaml_config.nodes import Node
from scanner_core.engine.yaml_config.structure import make_plugin, structure

_MOST_GROWTH = 100
_ALWAYS_ALLOWED = 250_000_000


class OverLimit(ScannerError):
    """An archive holds more than its limits allow."""


@attrs.frozen
class Limits:
    """The keys that stand beside any archive format's own options."""

    max_depth: int = option("The most levels of archives, the outermost included.", 3)
    max_members: int = option("The most files, those in nested archives included.", 100_000)
    max_size: Size | None = option(
        "The largest expanded size. Default: 100 times the archive's size, and at least 250 MB.",
        None,
    )

    def check(self, count: int, size: int, archive_size: int | None) -> None:
        """Raise OverLimit unless an archive may hold this many files and bytes."""
        if count > self.max_members:
            raise OverLimit(f"it holds more than {self.max_members:,} files (`max_members`)")
        most = self.max_size or max(_ALWAYS_ALLOWED, _MOST_GROWTH * (archive_size or 0))
        if size > most:
            raise OverLimit(f"it expands to more than {most:,} bytes (`max_size`)")


@attrs.frozen
class ConfiguredFormat:
    name: str
    plugin: ArchiveFormat
    limits: Limits
    digest: str
    """Changes with the plugin's version, its options and the limits."""


def read_formats(nodes: Iterable[Node]) -> list[ConfiguredFormat]:
    formats, keys = [], [each.name for each in options_of(Limits)]
    for node in nodes:
        name, plugin = make_plugin("archive_format", node, keys)
        given = node.value if isinstance(node.value, dict) else {}
        limits = structure(node.holding({key: given[key] for key in keys if key in given}), Limits)
        version = digest(configure("archive_format", name, plugin, node).digest, settings(limits))
        formats.append(ConfiguredFormat(name, plugin, limits, version))
    return formats


def format_for(name: str, formats: Sequence[ConfiguredFormat]) -> ConfiguredFormat | None:
    name = name.lower()
    return next((each for each in formats if name.endswith(each.plugin.suffixes)), None)

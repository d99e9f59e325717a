"""Extraction methods give an asset's facets."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, ClassVar

from scanner_core.hooks.plugin import Plugin, hookspec

if TYPE_CHECKING:
    from scanner_core.workflow.asset import Asset

Facets = dict[str, Any]


class ExtractionMethod(Plugin, ABC):
    """From an asset and its facets so far, gives facets, or drops the asset."""

    reads_content: ClassVar[bool] = False
    """The method opens the asset, so its result is saved."""

    reads_root: ClassVar[bool] = False
    """The result depends on `asset.root`."""

    @hookspec
    @abstractmethod
    def extract(self, asset: "Asset", facets: Facets) -> Facets | None:
        """Give the facets to add, or raise `Drop`. Any other exception fails this asset alone.

        A method that reads no content may also set and delete keys of `facets`, but must not
        change a list or mapping inside it. A post-processor's `facets` are those of its step.
        """

    @hookspec
    def reads_facets(self) -> Sequence[str]:
        """Name the facets that a method which reads content needs. It is given no others."""
        return ()

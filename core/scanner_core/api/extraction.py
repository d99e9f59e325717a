"""Extraction methods return an asset's facets."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import ClassVar

from scanner_core.api.asset import Asset, Facets
from scanner_core.api.plugin import Plugin, hookspec


class ExtractionMethod(Plugin, ABC):
    """Takes an asset and its facets so far, and returns more facets or drops the asset."""

    reads_content: ClassVar[bool] = False
    """The method opens the asset, so its result is cached."""

    reads_root: ClassVar[bool] = False
    """The result depends on `asset.root`."""

    is_filter: ClassVar[bool] = False
    """Its job is to drop assets, so an asset on which it fails is not published."""

    needs: ClassVar[tuple[str, ...]] = ()
    """The indexers whose facts it uses. They run before this step and all later ones."""

    @hookspec
    @abstractmethod
    def extract(self, asset: Asset, facets: Facets) -> Facets | None:
        """Return the facets to add, or raise `Drop`. Any other exception fails this asset alone.

        A method that reads no content may also set and delete keys of `facets`, but must not
        change a list or mapping inside it. A post-processor's `facets` are those of its step.
        """

    @hookspec
    def reads_facets(self) -> Sequence[str]:
        """Return the names of the facets that a method which reads content is passed."""
        return ()

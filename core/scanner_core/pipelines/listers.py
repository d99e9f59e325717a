"""Stand-ins for the input of a job's rows, which says how a row's `location` is opened."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

import attrs

from scanner_core.api.inputs import Listed, Lister, Part, RoutingStorage, Storage
from scanner_core.api.uris import is_within
from scanner_core.engine.workflow.storage import storage_of


@attrs.frozen
class RootsOnly(Lister):
    """Has no storage, so each URI is opened by the installed input that claims it."""

    given_roots: Sequence[str] = ()

    def location(self) -> str:
        return "rows"

    def list(self, part: Part | None) -> Iterator[Listed]:
        return iter(())

    def roots(self) -> Sequence[str]:
        return self.given_roots


@attrs.frozen
class _Several(RootsOnly, RoutingStorage):
    """Opens each URI through the input that has it below a root."""

    listers: Sequence[Lister] = ()

    @cached_property
    def _storages(self) -> Sequence[tuple[Sequence[str], Storage]]:
        """Those with roots come first. The first without any gets all other URIs."""
        listers = sorted([*self.listers, RootsOnly()], key=lambda each: not each.roots())
        return [(each.roots(), storage_of(each)) for each in listers]

    def route(self, uri: str) -> tuple[Storage, str]:
        return next(
            (storage, uri)
            for roots, storage in self._storages
            if not roots or any(is_within(uri, root) for root in roots)
        )


def combined(listers: Iterable[Lister | None]) -> Lister | None:
    """Return the input of rows that come from several jobs."""
    each_one = (
        inner
        for each in listers
        if each
        for inner in (each.listers if isinstance(each, _Several) else [each])
    )
    distinct = list({id(each): each for each in each_one}.values())
    if len(distinct) < 2:
        return next(iter(distinct), None)
    return _Several([root for each in distinct for root in each.roots()], distinct)

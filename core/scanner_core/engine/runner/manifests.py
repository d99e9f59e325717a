"""Compares unchanged assets with new manifests, and manifests with what a run has removed."""

from collections.abc import Collection, Iterable, Iterator
from itertools import chain

from scanner_core.api.rows import batched
from scanner_core.api.uris import parents_of, split_uri
from scanner_core.engine.catalog.rows import State
from scanner_core.engine.runner.session import Session


def compare_with_new_manifests(session: Session, indexes: Iterable[int]) -> None:
    store = session.store
    above = _manifests_above(session, session.shrunk) if session.hash_methods else set()
    for index in (each for each in indexes if above or session.newly_covered.get(each)):
        number = session.numbers[index]
        session.begin(index, "manifests")
        own = store.sources.assets_of([number]).source_sets
        covered = _covered(session, session.newly_covered.get(index, ()), own)
        for some in batched(chain(above, (each for each in covered if each not in above)), 100):
            for uri, born in some:
                # This run has already compared the new assets, and those that are not settled.
                old = store.get(uri) if born <= store.start else None
                if old and old.item and old.source == number and old.state == State.SETTLED:
                    job = session.job_for(split_uri(uri)[0], old)
                    store.counted.add(born)
                    session.add([job] if job.cache else [], reads=True)
            session.make_room()
        session.drain()


def _manifests_above(session: Session, folders: Iterable[str]) -> set[tuple[str, int]]:
    """Return the URI and `born` of the sidecars and manifests in some folders, or above them."""
    places = {f"{parent}/" for folder in folders for parent in parents_of(folder[:-1])}
    found = list(session.store.names_in(places))
    present = {folder + name for folder, name, _ in found}
    return {
        (folder + name, born)
        for folder, name, born in found
        for method in session.hash_methods
        # The sidecar of a file that is still there need not be read again.
        if (prefix := method.covered_by(folder, name)) and prefix not in present
    }


def _covered(
    session: Session, prefixes: Iterable[str], source_sets: Collection[int]
) -> Iterator[tuple[str, int]]:
    """Yield the URI and `born` of each asset that the manifests may cover, once."""

    def widened(prefix: str) -> str:
        for uri, _ in session.store.starting_with(prefix, source_sets):
            if not any(each.covered_by(*split_uri(uri)) for each in session.hash_methods):
                return prefix
        return split_uri(prefix)[0]

    last = None
    for prefix in sorted(set(map(widened, prefixes))):
        if last is None or not prefix.startswith(last):
            last = prefix
            yield from list(session.store.starting_with(prefix, source_sets))

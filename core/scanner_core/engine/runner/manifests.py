"""Compares unchanged assets with the sidecars and manifests that a run has found new or changed."""

from collections.abc import Collection, Iterable, Iterator

from scanner_core.api.rows import batched
from scanner_core.api.uris import split_uri
from scanner_core.engine.catalog.rows import State
from scanner_core.engine.runner.session import Session


def compare_with_new_manifests(session: Session, indexes: Iterable[int]) -> None:
    store = session.store
    for index in filter(session.newly_covered.get, indexes):
        number = session.numbers[index]
        session.begin(index, "manifests")
        own = store.sources.assets_of([number]).source_sets
        for some in batched(_covered(session, session.newly_covered[index], own), 100):
            for uri, born in some:
                # This run has already compared the new assets, and those that are not settled.
                old = store.get(uri) if born <= store.start else None
                if old and old.item and old.source == number and old.state == State.SETTLED:
                    job = session.job_for(split_uri(uri)[0], old)
                    store.counted.add(born)
                    session.add([job] if job.cache else [], reads=True)
            session.make_room()
        session.drain()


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

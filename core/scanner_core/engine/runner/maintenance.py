"""Changes to a catalog that need no config: `forget`, `move` and `accept`."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path

from scanner_core.api.errors import ConfigError
from scanner_core.api.redaction import without_credentials
from scanner_core.api.uris import path_to_uri
from scanner_core.engine.catalog.acceptance import Acceptance, accept_below, withdraw_below
from scanner_core.engine.catalog.asset_store import AssetStore
from scanner_core.engine.catalog.database import DEFAULT_CATALOG, Database
from scanner_core.engine.catalog.garbage import collect_garbage
from scanner_core.engine.catalog.moving import forget_below, move_below, move_sources
from scanner_core.engine.catalog.publishing import Publisher
from scanner_core.engine.runner.registration import exclusively


def forget(prefix: str, catalog: str | os.PathLike[str] = DEFAULT_CATALOG) -> int:
    """Drop the assets at or below a URI, and return their number. Outputs follow when run."""
    if not prefix:
        raise ConfigError("give the URI or folder to forget; / is every local file")
    with _changing(Path(catalog)) as store:
        return sum(forget_below(store, uri) for uri in {_as_typed(prefix), to_uri(prefix)})


def move(old: str, new: str, catalog: str | os.PathLike[str] = DEFAULT_CATALOG) -> int:
    """Record that the files at or below one URI are now at another, and return their number.

    The next run reads none of them again that has the same size and mtime.
    """
    if not (old and new) or to_uri(old) == to_uri(new):
        raise ConfigError(
            "give the URI or folder that the files were at, and another that they are at"
        )
    with _changing(Path(catalog)) as store:
        if count := move_below(store, to_uri(old), to_uri(new)):
            move_sources(store, to_uri(old), to_uri(new))
        return count


def accept(
    prefix: str, catalog: str | os.PathLike[str] = DEFAULT_CATALOG, checks: Collection[str] = ()
) -> Acceptance:
    """Accept the failures and findings at or below a URI, or the findings of an item by its id.

    With `checks`, only their findings are accepted, and no failures.
    """
    if not prefix:
        raise ConfigError("give the URI, folder or item to accept; / is every local file")
    with _changing(Path(catalog), keeps_records=True) as store:
        return accept_below(store, to_uri(prefix), prefix, checks)


def unaccept(prefix: str, catalog: str | os.PathLike[str] = DEFAULT_CATALOG) -> int:
    """Undo `accept`, and return the number of failures and findings that count again."""
    with _changing(Path(catalog), keeps_records=True) as store:
        return withdraw_below(store, to_uri(prefix), prefix)


@contextmanager
def _changing(catalog: Path, keeps_records: bool = False) -> Iterator[AssetStore]:
    with Database(catalog, writes=True) as db:
        with exclusively(db, lambda table: {each.config for each in table.all.values()}):
            yield AssetStore(db)
        if not keeps_records:
            Publisher(db).publish()
            collect_garbage(db, now=True)


def _as_typed(text: str) -> str:
    return path_to_uri(without_credentials(text)).rstrip("/")


def to_uri(text: str) -> str:
    return _as_typed(text if "://" in text else os.path.abspath(text))

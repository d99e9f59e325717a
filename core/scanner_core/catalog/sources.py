"""The sources that share a catalog, so that a run can keep off what is another's."""

from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from scanner_core.catalog.database import EACH, Database, each


class KnownSource(msgspec.Struct):
    config: str
    """A digest of its config's name."""
    file: str | None
    key: int
    id: str | None
    location: str
    roots: list[str]
    filters: list[dict[str, Any]]


def known_sources(db: Database) -> list[KnownSource]:
    notes = db.column("SELECT note FROM sources")
    return [msgspec.json.decode(note, type=KnownSource) for note in notes]


def register(db: Database, config: str, sources: Sequence[KnownSource]) -> dict[int, int]:
    """Note a config's sources. Give, by key, the head when each began its unfinished work."""
    db.execute("DELETE FROM sources WHERE config = ?", (config,))
    db.executemany(
        "INSERT INTO sources VALUES (?, ?)", ((config, msgspec.json.encode(s)) for s in sources)
    )
    keys = each(source.key for source in sources)
    db.execute("INSERT OR IGNORE INTO unswept SELECT value, head FROM json_each(?), meta", (keys,))
    return dict(db.execute(f"SELECT source, since FROM unswept WHERE source IN {EACH}", (keys,)))


def mark_swept(db: Database, keys: Iterable[int]) -> None:
    db.execute(f"DELETE FROM unswept WHERE source IN {EACH}", (each(keys),))


def hand_over(db: Database, old: int, new: int) -> None:
    """Make one listing's assets another's."""
    db.execute("UPDATE assets SET listing = ? WHERE listing = ? AND listing != 0", (new, old))

"""Stores what the checks of items report."""

import hashlib
from collections.abc import Iterable, Mapping

from scanner_core.api.ids import digest
from scanner_core.engine.catalog.database import EACH, Database, each
from scanner_core.engine.catalog.rows import WITH_FOLDER
from scanner_core.engine.catalog.settings import read_setting, write_setting
from scanner_core.engine.workflow.item_checking import ItemReport
from scanner_core.engine.workflow.versions import listener_versions

_VERSIONS = "item checks"


def expire_item_checks(db: Database) -> None:
    """Have every item checked again if a check was installed, upgraded or removed."""
    versions = digest(listener_versions("check_items"))
    if read_setting(db, _VERSIONS) != versions:
        with db.writing():
            db.execute(
                "INSERT OR IGNORE INTO dirty_items (number, has_new_asset) "
                "SELECT number, 0 FROM items"
            )
            write_setting(db, _VERSIONS, versions)


def store_item_checks(
    db: Database, numbers: Iterable[int], checked: Mapping[int, ItemReport]
) -> None:
    """Replace what is stored for the items with these numbers."""
    listed = each(numbers)
    for table in ("item_findings", "identifiers"):
        db.execute(f"DELETE FROM {table} WHERE item IN {EACH}", (listed,))
    db.executemany(
        "INSERT OR IGNORE INTO item_findings (item, kind, message) VALUES (?, ?, ?)",
        ((n, f.check, f.message) for n, item in checked.items() for f in item.findings),
    )
    if identified := {n: item.identifiers for n, item in checked.items() if item.identifiers}:
        select = f"SELECT f.uri || a.name, a.seq FROM {WITH_FOLDER} WHERE a.item IN {EACH}"
        seqs = dict(db.execute(select, (each(identified),)))
        db.executemany(
            "INSERT OR IGNORE INTO identifiers (item, seq, key, name) VALUES (?, ?, ?, ?)",
            (
                (number, seqs[location], _key(name, value), name)
                for number, identifiers in identified.items()
                for location, name, value in identifiers
                if location in seqs
            ),
        )


def _key(name: str, value: str) -> int:
    hashed = hashlib.blake2b(f"{name}\0{value}".encode(), digest_size=8)
    return int.from_bytes(hashed.digest(), signed=True)

"""Deletes what no record uses any more."""

from scanner_core.engine.catalog.database import Database

_SHARE = 0.2
"""Finding the garbage reads every row, so it waits until this share of them has been replaced."""


def add_garbage(db: Database, rows: int) -> None:
    if rows:
        db.execute("UPDATE meta SET garbage = garbage + ?", (rows,))


def collect_garbage(db: Database, *, now: bool = False) -> None:
    garbage = db.value("SELECT garbage FROM meta")
    if not (now or (garbage and garbage > _SHARE * db.value("SELECT count(*) FROM assets"))):
        return
    with db.writing():
        db.execute(
            "DELETE FROM dictionaries WHERE key NOT IN "
            "(SELECT dictionary FROM assets UNION SELECT dictionary FROM items)"
        )
        db.execute(
            "DELETE FROM finding_lists WHERE number NOT IN "
            "(SELECT findings FROM assets WHERE findings != 0)"
        )
        db.execute("DELETE FROM verified WHERE born NOT IN (SELECT born FROM assets)")
        # Facts are small, and are kept for a content that comes back. Attachments may be private.
        unused = "sha1 NOT IN (SELECT content FROM assets WHERE content != '')"
        db.execute(
            f"DELETE FROM contents WHERE sha1 IN (SELECT sha1 FROM attachments WHERE {unused})"
        )
        db.execute(f"DELETE FROM attachments WHERE {unused}")
        db.execute("UPDATE meta SET garbage = 0")

"""The local files and folders that a catalog's outputs own."""

from collections.abc import Iterable
from pathlib import Path

from scanner_core.engine.catalog.database import Database


def own_written_paths(db: Database, paths: Iterable[Path]) -> None:
    sql = "INSERT OR IGNORE INTO written_paths (path) VALUES (?)"
    db.executemany(sql, ((db.relative(path),) for path in paths))


def is_written_path(db: Database, path: Path, destination: str) -> bool:
    """Format 1 recorded no paths, so an output from there owns all of those that it names."""
    is_migrated = "" if db.format == 1 else "AND options IS NULL"
    sql = f"SELECT 1 FROM outputs WHERE destination = ? AND position > 0 {is_migrated}"
    if db.value(sql, destination):
        return True
    sql = "SELECT 1 FROM written_paths WHERE path = ?"
    return db.format > 1 and bool(db.value(sql, db.relative(path)))


def has_asset(db: Database, folder: str, name: str) -> bool:
    sql = "SELECT 1 FROM assets JOIN folders f ON f.id = folder WHERE f.uri = ? AND name = ?"
    return bool(db.value(sql, folder, name))

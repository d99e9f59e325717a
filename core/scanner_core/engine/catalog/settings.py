"""Single values that a catalog remembers, by name."""

from typing import Any

from scanner_core.engine.catalog.database import Database


def read_setting(db: Database, name: str) -> Any:
    return db.value("SELECT value FROM settings WHERE name = ?", name)


def write_setting(db: Database, name: str, value: str | float | None) -> None:
    """None deletes it."""
    if value is None:
        db.execute("DELETE FROM settings WHERE name = ?", (name,))
    else:
        db.execute("INSERT OR REPLACE INTO settings (name, value) VALUES (?, ?)", (name, value))

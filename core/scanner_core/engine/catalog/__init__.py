"""The SQLite catalog. All SQL is in this package."""

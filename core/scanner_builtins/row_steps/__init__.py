"""The row steps that need no database: each streams its rows."""

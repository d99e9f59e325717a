"""Everything that a plugin sees. It imports nothing else of the project."""

"""Built-in extraction methods."""

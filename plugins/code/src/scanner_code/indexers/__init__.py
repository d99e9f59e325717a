"""The indexers of source code."""

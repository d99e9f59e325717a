"""Moves batches between sources, workers, the catalog and outputs."""

"""The five indexers."""

"""Finds the time in a path, and the series of files whose paths differ only in their times."""

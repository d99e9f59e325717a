"""The documented path of `scanner_core.WholeFile`."""

from scanner_core import WholeFile

__all__ = ["WholeFile"]

"""The rules for boxes, for plugins that read arrays of coordinates. Needs NumPy."""

from scanner_core.api.grids import axes_box, points_box

__all__ = ["axes_box", "points_box"]

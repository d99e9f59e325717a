"""The built-in archive formats, for `expand`."""

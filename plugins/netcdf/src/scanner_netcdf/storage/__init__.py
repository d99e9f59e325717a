"""Each storage format, read into a `Header`."""

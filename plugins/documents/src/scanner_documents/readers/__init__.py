"""One module for each format, with a function `read(data, settings)` that returns a `Document`."""

"""intake-esm catalogues as an output and an input."""

"""The plugins that need no further dependency. They use the public API alone."""

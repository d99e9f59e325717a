"""The conventions that come with this package. Each is named by an entry point."""

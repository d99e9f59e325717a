"""Commands that know plugins by name."""

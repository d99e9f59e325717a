"""The hook specs: one small class for each kind of plugin."""

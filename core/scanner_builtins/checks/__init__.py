"""The built-in checks. Each module with a hook is a listener."""

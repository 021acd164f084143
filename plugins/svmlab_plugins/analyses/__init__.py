"""The built-in analyses."""

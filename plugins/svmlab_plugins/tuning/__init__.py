"""The built-in tuning strategies."""

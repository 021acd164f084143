"""Cross-validated searches that share their work."""

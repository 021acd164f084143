"""What a run shows to its user."""

"""What a run leaves on disk."""

MODEL = "model"
"""The saved model's folder, in a run folder and among an MLflow run's files."""
UNFINISHED = "unfinished"
"""The part of a run folder that is there only until the run is written and logged."""

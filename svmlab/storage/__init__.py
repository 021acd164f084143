"""What a run leaves on disk."""

from pathlib import Path

DEFAULT_PARENT = Path("outputs")
"""Where the folders of runs with no `output` go."""
LATEST = "latest"
"""Stands for the last run, wherever a command takes a run's folder."""
MODEL = "model"
"""The saved model's folder, in a run folder and among an MLflow run's files."""
UNFINISHED = "unfinished"
"""The part of a run folder that is there only until the run is written and logged."""

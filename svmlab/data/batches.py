"""Moved to new_data."""

from svmlab.data.new_data import batch_of, read_batches  # noqa: F401

"""The largest input that svmlab takes. Past these, it refuses at once."""

MOST_BYTES = 2 * 2**30
"""Of a file that is read whole, after decompression. Predictions stream, and have no such limit."""
LONGEST_LINE = 64 * 2**20
MOST_COLUMNS = 100_000
MOST_CELLS = 500_000_000
MOST_FEATURE_INDEX = 100_000_000
MOST_CATEGORIES = 50_000
MOST_CLASSES = 1_000
MOST_LIFTED_FEATURES = 1_000_000
HIGHEST_DEGREE = 30

"""The Dataset contract, file readers and preprocessing."""

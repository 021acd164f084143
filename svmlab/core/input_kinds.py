"""What a kernel compares."""

from enum import StrEnum, auto


class Input(StrEnum):
    """VECTORS are a matrix, dense or sparse. STRINGS, TREES and SETS are a 1-D array of objects.

    STRINGS and TREES hold `str`, a tree in brackets. SETS hold 2-D float arrays, a vector a line.
    SIMILARITIES are a matrix in LIBSVM's layout for a precomputed kernel: a row's own number
    (from 1; ignored in a row to predict), then its kernel value against rows 1, 2, 3...
    """

    VECTORS = auto()
    STRINGS = auto()
    TREES = auto()
    SETS = auto()
    SIMILARITIES = auto()

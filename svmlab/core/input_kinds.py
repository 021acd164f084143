"""What a kernel compares."""

from enum import StrEnum, auto


class Input(StrEnum):
    """VECTORS are a matrix, dense or sparse. The others are a 1-D array of objects, one a row.

    STRINGS and TREES hold `str`, a tree in brackets. SETS hold 2-D float arrays, a vector a line.
    """

    VECTORS = auto()
    STRINGS = auto()
    TREES = auto()
    SETS = auto()

"""The array types that the engine passes around, and how it cuts work into tiles."""

from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[Any]  # NumPy's own hints call a weighted bincount whole
Indices: TypeAlias = NDArray[np.integer[Any]]
Flags: TypeAlias = NDArray[np.bool_]
Rows: TypeAlias = Any
"""Input rows: an array, a sparse matrix, or whatever else a kernel takes."""

EPSILON = float(np.finfo(np.float64).eps)


def tiles(length: int, most: int) -> list[slice]:
    """Cover range(length) with equal slices of at most `most`."""
    count = -(-length // most)
    return [slice(length * k // count, length * (k + 1) // count) for k in range(count)]


def spread_over(length: int, most: int) -> Indices:
    """At most `most` evenly spaced indices: a sample that needs no seed."""
    count = min(length, most)
    return np.arange(count) * length // max(count, 1)

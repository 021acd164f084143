"""What a matrix product leaves undone: the sparse columns, and distances that cancel."""

from typing import TypeAlias

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.compiled import compiled, vectorised

Compressed: TypeAlias = tuple[Floats, Indices, Indices]

# |x|^2 + |z|^2 - 2 x.z has lost three digits once it falls to this share of |x|^2.
CANCELLED = 2e-3
SCAN = 64


@compiled
def add_sparse_products(
    out: Floats, factor: float, left: Compressed, right: Compressed, first: int
) -> None:
    """out += factor * left @ right[first:].T, for `left` stored by row and `right` by column."""
    left_values, features, left_starts = left
    right_values, owners, right_starts = right
    last = first + out.shape[1]
    for row in range(len(out)):
        target = out[row]
        for entry in range(left_starts[row], left_starts[row + 1]):
            feature, weight = features[entry], factor * left_values[entry]
            position, end = right_starts[feature], right_starts[feature + 1]
            high = end
            while first and position < high:
                middle = (position + high) >> 1
                before = owners[np.uint64(middle)] < first
                position, high = (middle + 1, high) if before else (position, middle)
            while position < end and owners[np.uint64(position)] < last:
                at = np.uint64(position)
                target[np.uint64(owners[at] - first)] += weight * right_values[at]
                position += 1


@compiled
def _sparse_distance(left: Compressed, row: int, right: Compressed, other: int) -> float:
    (x, x_features, x_starts), (z, z_features, z_starts) = left, right
    if len(x_starts) == 0:
        return 0.0
    i, i_end, j, j_end = x_starts[row], x_starts[row + 1], z_starts[other], z_starts[other + 1]
    total = 0.0
    while i < i_end or j < j_end:
        from_x = j == j_end or (i < i_end and x_features[i] <= z_features[j])
        from_z = i == i_end or (j < j_end and z_features[j] <= x_features[i])
        total += ((x[i] if from_x else 0.0) - (z[j] if from_z else 0.0)) ** 2
        i, j = i + from_x, j + from_z
    return total


@vectorised
def mend_close_distances(
    out: Floats, left: Floats, right: Floats, left_rest: Compressed, rest: Compressed, first: int
) -> None:
    """Work out again, from differences, the squared distances that lost their digits."""
    for row in range(len(out)):
        x, limit = left[row], CANCELLED * left[row, -1]
        for start in range(0, out.shape[1], SCAN):
            part = out[row][start : start + SCAN]
            close = 0
            for t in range(len(part)):
                close += part[t] < limit
            for t in range(len(part) if close else 0):
                if part[t] < limit:
                    z, total = right[start + t], 0.0
                    for k in range(len(x) - 2):
                        total += (x[k] - z[k]) ** 2
                    part[t] = total + _sparse_distance(left_rest, row, rest, first + start + t)

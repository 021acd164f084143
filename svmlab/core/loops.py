"""Compiled vector loops that the rest of the engine is built from."""

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.compiled import compiled, inlined


@compiled
def add_rows(
    total: Floats, matrix: Floats, rows: Indices, weights: Floats, start: int, stop: int
) -> None:
    """total[start:stop] += weights @ matrix[rows, start:stop], summed in float64.

    Four rows to a pass: the total is loaded and stored a quarter as often.
    """
    part = total[start:stop]
    whole = len(rows) - len(rows) % 4
    for k in range(0, whole, 4):
        r0, r1 = matrix[rows[k]][start:stop], matrix[rows[k + 1]][start:stop]
        r2, r3 = matrix[rows[k + 2]][start:stop], matrix[rows[k + 3]][start:stop]
        w0, w1, w2, w3 = weights[k], weights[k + 1], weights[k + 2], weights[k + 3]
        for t in range(len(part)):
            part[t] += w0 * r0[t] + w1 * r1[t] + w2 * r2[t] + w3 * r3[t]
    for k in range(whole, len(rows)):
        r0, w0 = matrix[rows[k]][start:stop], weights[k]
        for t in range(len(part)):
            part[t] += w0 * r0[t]


@inlined
def dot(first: Floats, second: Floats) -> float:
    total = 0.0
    for t in range(len(first)):
        total += first[t] * second[t]
    return total


@compiled
def gather(matrix: Floats, rows: Indices, columns: Indices, out: Floats) -> None:
    """out = matrix[rows][:, columns], several times faster than NumPy's indexing."""
    for u in range(len(rows)):
        source, target = matrix[rows[u]], out[u]
        for v in range(len(columns)):
            # An unsigned index spares the test for a negative one.
            target[v] = source[np.uint64(columns[v])]

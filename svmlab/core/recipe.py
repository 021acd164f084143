"""Kernel rows in float32, computed without Python, a few at a time.

A small problem asks for rows every few microseconds. Threads would spend that time queueing for
the interpreter's lock, and BLAS on packing its operands.
"""

from typing import NamedTuple

import numpy as np

from svmlab.core.arrays import Floats, Indices
from svmlab.core.compiled import inlined, inner
from svmlab.core.curves import SINGLE, UNCHANGED, Curve, apply_curve
from svmlab.core.sparse_rows import NO_ROWS, SparseRows, add_products

# Rows and features go four at a time. A run of columns then stays in the first-level cache.
STEP, RUN = 4, 256


class Recipe(NamedTuple):
    """K = curve(left @ by_feature + factor * rest @ rest_by_feature).

    `by_feature` is padded with lines of zeros, to a multiple of STEP.
    """

    curve: Curve
    left: Floats
    by_feature: Floats
    factor: float = 0.0
    rest: SparseRows = NO_ROWS
    rest_by_feature: SparseRows = NO_ROWS


NO_RECIPE = Recipe(UNCHANGED, *np.zeros((2, 0, 0), np.float32))


def padded_by_feature(dense: Floats) -> Floats:
    lines = np.zeros((-(-dense.shape[1] // STEP) * STEP, len(dense)), np.float32)
    lines[: dense.shape[1]] = dense.T
    return lines


@inlined
def _four(left: Floats, row: int, k: int) -> tuple[float, float, float, float]:
    last = left.shape[1] - 1
    x = left[row]
    return x[k], x[min(k + 1, last)], x[min(k + 2, last)], x[min(k + 3, last)]


@inner
def write_rows(recipe: Recipe, rows: Indices, out: Floats) -> None:
    """Start `out` with these rows of K. Up to STEP - 1 more of its lines are overwritten."""
    left, lines, last = recipe.left, recipe.by_feature, len(rows) - 1
    for start in range(0, out.shape[1], RUN):
        for u in range(0, len(rows), STEP):
            a, b = out[u][start : start + RUN], out[u + 1][start:]
            c, d = out[u + 2][start:], out[u + 3][start:]
            for t in range(len(a)):
                a[t] = b[t] = c[t] = d[t] = 0
            for k in range(0, len(lines), STEP):
                z0, z1 = lines[k][start:], lines[k + 1][start:]
                z2, z3 = lines[k + 2][start:], lines[k + 3][start:]
                a0, a1, a2, a3 = _four(left, rows[u], k)
                b0, b1, b2, b3 = _four(left, rows[min(u + 1, last)], k)
                c0, c1, c2, c3 = _four(left, rows[min(u + 2, last)], k)
                d0, d1, d2, d3 = _four(left, rows[min(u + 3, last)], k)
                for t in range(len(a)):
                    x0, x1, x2, x3 = z0[t], z1[t], z2[t], z3[t]
                    a[t] = a[t] + a0 * x0 + a1 * x1 + a2 * x2 + a3 * x3
                    b[t] = b[t] + b0 * x0 + b1 * x1 + b2 * x2 + b3 * x3
                    c[t] = c[t] + c0 * x0 + c1 * x1 + c2 * x2 + c3 * x3
                    d[t] = d[t] + d0 * x0 + d1 * x1 + d2 * x2 + d3 * x3
    values, columns, starts, width = recipe.rest
    for u in range(len(rows)):
        line = out[u : u + 1]
        if len(starts):
            own = SparseRows(values, columns, starts[rows[u] :], width)
            add_products(line, recipe.factor, own, recipe.rest_by_feature)
        apply_curve(recipe.curve, line, line, SINGLE)

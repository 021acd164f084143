"""An upper triangular factor R, of which only the leading `size` rows and columns are in use."""

import math

from svmlab.core.arrays import Floats
from svmlab.core.compiled import inlined, inner
from svmlab.core.loops import dot


@inner
def solve_transposed(R: Floats, size: int, x: Floats) -> None:
    """x = inverse(R') x, four rows to a pass."""
    whole = size - size % 4
    for k in range(0, whole, 4):
        x0 = x[k] / R[k, k]
        x1 = (x[k + 1] - x0 * R[k, k + 1]) / R[k + 1, k + 1]
        x2 = (x[k + 2] - x0 * R[k, k + 2] - x1 * R[k + 1, k + 2]) / R[k + 2, k + 2]
        x3 = x[k + 3] - x0 * R[k, k + 3] - x1 * R[k + 1, k + 3] - x2 * R[k + 2, k + 3]
        x3 /= R[k + 3, k + 3]
        x[k], x[k + 1], x[k + 2], x[k + 3] = x0, x1, x2, x3
        rest, r0, r1 = x[k + 4 : size], R[k][k + 4 : size], R[k + 1][k + 4 : size]
        r2, r3 = R[k + 2][k + 4 : size], R[k + 3][k + 4 : size]
        for t in range(len(rest)):
            rest[t] -= x0 * r0[t] + x1 * r1[t] + x2 * r2[t] + x3 * r3[t]
    for k in range(whole, size):
        x[k] /= R[k, k]
        for t in range(k + 1, size):
            x[t] -= x[k] * R[k, t]


@inlined
def _four_dots(x: Floats, a: Floats, b: Floats, c: Floats, d: Floats) -> tuple[float, ...]:
    with_a = with_b = with_c = with_d = 0.0
    for t in range(len(x)):
        with_a, with_b = with_a + a[t] * x[t], with_b + b[t] * x[t]
        with_c, with_d = with_c + c[t] * x[t], with_d + d[t] * x[t]
    return with_a, with_b, with_c, with_d


@inner
def solve(R: Floats, size: int, x: Floats) -> None:
    """x = inverse(R) x, four rows to a pass."""
    for k in range(size - 4, -1, -4):
        done, r0, r1 = x[k + 4 : size], R[k][k + 4 : size], R[k + 1][k + 4 : size]
        r2, r3 = R[k + 2][k + 4 : size], R[k + 3][k + 4 : size]
        s0, s1, s2, s3 = _four_dots(done, r0, r1, r2, r3)
        x3 = (x[k + 3] - s3) / R[k + 3, k + 3]
        x2 = (x[k + 2] - s2 - R[k + 2, k + 3] * x3) / R[k + 2, k + 2]
        x1 = (x[k + 1] - s1 - R[k + 1, k + 3] * x3 - R[k + 1, k + 2] * x2) / R[k + 1, k + 1]
        x0 = (x[k] - s0 - R[k, k + 3] * x3 - R[k, k + 2] * x2 - R[k, k + 1] * x1) / R[k, k]
        x[k], x[k + 1], x[k + 2], x[k + 3] = x0, x1, x2, x3
    for k in range(size % 4 - 1, -1, -1):
        x[k] = (x[k] - dot(R[k][k + 1 : size], x[k + 1 : size])) / R[k, k]


@inner
def drop_column(R: Floats, size: int, column: int, spare: Floats) -> None:
    """Close up over a column, and rotate the rows below it back into a triangle."""
    for k in range(column + 1):
        source, target = R[k][column + 1 : size], R[k][column : size - 1]
        for t in range(len(source)):
            spare[t] = source[t]
        for t in range(len(source)):
            target[t] = spare[t]
    # `spare` carries the row that is being rotated down.
    for k in range(column, size - 1):
        carried, below, target = spare[k - column :], R[k + 1][k + 1 : size], R[k][k : size - 1]
        length = math.sqrt(carried[0] ** 2 + below[0] ** 2)
        cosine, sine = carried[0] / length, below[0] / length
        for t in range(len(below)):
            first, second = carried[t], below[t]
            target[t] = cosine * first + sine * second
            carried[t] = cosine * second - sine * first

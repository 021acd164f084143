"""Mending the squared distances that a matrix product gets wrong by cancellation."""

from svmlab.core.arrays import Floats
from svmlab.core.compiled import vectorised
from svmlab.core.sparse_rows import SparseRows, squared_distance

# |x|^2 + |z|^2 - 2 x.z has lost three digits once it falls to this share of |x|^2.
CANCELLED = 2e-3
SCAN = 128


@vectorised
def mend_close_distances(
    out: Floats, left: Floats, right: Floats, left_rest: SparseRows, rest: SparseRows, first: int
) -> None:
    """Work those out again from differences. Each dense row ends in 1 and its squared norm."""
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
                    part[t] = total + squared_distance(left_rest, row, rest, first + start + t)

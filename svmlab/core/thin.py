"""The few entries that count in a narrow kernel's matrix, where each row has few neighbours."""

import numpy as np

from svmlab.core.arrays import Floats, spread_over
from svmlab.core.compiled import compiled
from svmlab.core.sparse_rows import SparseRows

# Smaller entries are dropped, as a share of the largest.
NEGLIGIBLE = 1e-11
MOST_FILLED = 0.04
SCAN = 32


def thinned(matrix: Floats) -> SparseRows | None:
    """The entries that are not NEGLIGIBLE, if they are few, none negative, and the diagonal too."""
    diagonal, n = matrix.diagonal(), len(matrix)
    least = NEGLIGIBLE * diagonal.max()
    if not diagonal.min() > least > 0:
        return None
    if np.mean(np.abs(matrix[spread_over(n, 16)]) > least) > MOST_FILLED:
        return None
    room = n + int(2 * MOST_FILLED * n * n)
    kept = SparseRows(np.empty(room), np.empty(room, np.uint32), np.zeros(n + 1, np.int64), n)
    return kept if _keep_large(matrix, least, kept) else None


@compiled
def _keep_large(matrix: Floats, least: float, out: SparseRows) -> bool:
    kept = 0
    for row in range(len(matrix)):
        if kept + len(matrix) > len(out.values):
            return False
        for start in range(0, len(matrix), SCAN):
            part, large = matrix[row][start : start + SCAN], 0
            for t in range(len(part)):
                large += not abs(part[t]) <= least
            for t in range(len(part) if large else 0):
                if not part[t] >= -least:
                    return False
                out.values[kept], out.columns[kept] = part[t], start + t
                kept += part[t] > least
        out.starts[row + 1] = kept
    return True

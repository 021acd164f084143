"""Compressed sparse rows as three plain arrays. SciPy's checks cost more than a small block."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from svmlab.core.arrays import Floats, Indices
from svmlab.core.compiled import compiled, vectorised


class SparseRows(NamedTuple):
    """Row i has the entries from starts[i] to starts[i + 1], in order of column."""

    values: Floats
    columns: Indices
    starts: Indices
    width: int

    @classmethod
    def of(cls, matrix: Any) -> Self:
        # Fixed index types compile once. Unsigned ones spare each look-up a test of its sign.
        columns, starts = matrix.indices.astype(np.uint32), matrix.indptr.astype(np.int64)
        return cls(matrix.data, columns, starts, matrix.shape[1])

    def as_matrix(self) -> Any:
        shape = len(self.starts) - 1, self.width
        return sparse.csr_array((self.values, self.columns.view(np.int32), self.starts), shape)

    def take(self, rows: Indices | slice) -> Self:
        firsts, lasts = self.starts[:-1][rows], self.starts[1:][rows]
        starts = np.zeros(len(firsts) + 1, np.int64)
        np.cumsum(lasts - firsts, out=starts[1:])
        entries = np.repeat(firsts - starts[:-1], lasts - firsts) + np.arange(starts[-1])
        return type(self)(self.values[entries], self.columns[entries], starts, self.width)

    def transposed(self, rows: slice) -> Self:
        """These rows, stored by column."""
        first, last, _ = rows.indices(len(self.starts) - 1)
        count, starts = self.starts[last] - self.starts[first], np.zeros(self.width + 2, np.int64)
        out = type(self)(np.empty(count), np.empty(count, np.uint32), starts, last - first)
        _transpose(self, first, last, out)
        return out._replace(starts=starts[:-1])

    def squared_norms(self) -> Floats:
        owners = np.repeat(np.arange(len(self.starts) - 1), np.diff(self.starts))
        return np.bincount(owners, self.values**2, len(self.starts) - 1)


NO_ROWS = SparseRows(np.zeros(0), np.zeros(0, np.uint32), np.zeros(0, np.int64), 0)


@compiled
def _transpose(source: SparseRows, first: int, last: int, out: SparseRows) -> None:
    for entry in range(source.starts[first], source.starts[last]):
        out.starts[source.columns[entry] + 2] += 1
    for column in range(2, len(out.starts)):
        out.starts[column] += out.starts[column - 1]
    for row in range(first, last):
        for entry in range(source.starts[row], source.starts[row + 1]):
            place = out.starts[source.columns[entry] + 1]
            out.values[place], out.columns[place] = source.values[entry], row - first
            out.starts[source.columns[entry] + 1] = place + 1


@compiled
def add_products(out: Floats, factor: float, left: SparseRows, right: SparseRows) -> None:
    """out += factor * left @ right."""
    for row in range(len(out)):
        target = out[row]
        for entry in range(left.starts[row], left.starts[row + 1]):
            weight, feature = factor * left.values[entry], left.columns[entry]
            first, last = right.starts[feature], right.starts[feature + 1]
            values, columns = right.values[first:last], right.columns[first:last]
            for t in range(len(values)):
                target[columns[t]] += weight * values[t]


@vectorised
def squared_distance(left: SparseRows, row: int, right: SparseRows, other: int) -> float:
    if len(left.starts) == 0:
        return 0.0
    i, i_end = left.starts[row], left.starts[row + 1]
    j, j_end = right.starts[other], right.starts[other + 1]
    total = 0.0
    while i < i_end or j < j_end:
        from_left = j == j_end or (i < i_end and left.columns[i] <= right.columns[j])
        from_right = i == i_end or (j < j_end and right.columns[j] <= left.columns[i])
        x, z = left.values[i] if from_left else 0.0, right.values[j] if from_right else 0.0
        total += (x - z) ** 2
        i, j = i + from_left, j + from_right
    return total

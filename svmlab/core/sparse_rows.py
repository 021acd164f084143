"""Compressed sparse rows as three plain arrays. SciPy's checks cost more than a small block."""

from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

from svmlab.core.arrays import Floats, Indices
from svmlab.core.compiled import compiled, inner, vectorised
from svmlab.core.loops import dot


class SparseRows(NamedTuple):
    """Row i has the entries from starts[i] to starts[i + 1], in order of column."""

    values: Floats
    columns: Indices
    starts: Indices
    width: int

    @classmethod
    def of(cls, matrix: Any) -> Self:
        # Fixed index types compile once. Unsigned ones spare each look-up a test of its sign.
        columns = np.require(matrix.indices, np.int32, ["C", "W"]).view(np.uint32)
        values, starts = np.require(matrix.data, float, ["C", "W"]), matrix.indptr.astype(np.int64)
        return cls(values, columns, starts, matrix.shape[1])

    def as_matrix(self) -> Any:
        shape = len(self.starts) - 1, self.width
        return sparse.csr_array((self.values, self.columns.view(np.int32), self.starts), shape)

    def take(self, rows: Indices | slice) -> Self:
        firsts, lasts = self.starts[:-1][rows], self.starts[1:][rows]
        starts = np.zeros(len(firsts) + 1, np.int64)
        np.cumsum(lasts - firsts, out=starts[1:])
        out = type(self)(np.empty(starts[-1]), np.empty(starts[-1], np.uint32), starts, self.width)
        _copy_rows(self, np.ascontiguousarray(firsts), out)
        return out

    def split(self, dense_columns: Indices, dense: Floats) -> Self:
        """Write these columns into `dense`, which holds zeros, and return a copy of the rest."""
        if not len(dense_columns):
            return self._replace(values=self.values.copy(), columns=self.columns.copy())
        places = np.full(self.width, -1, np.int32)
        places[dense_columns] = np.arange(len(dense_columns))
        values, columns = np.empty_like(self.values), np.empty_like(self.columns)
        room = type(self)(values, columns, np.empty_like(self.starts), self.width)
        _split(self, places, dense, room)
        kept = slice(room.starts[-1])
        return room._replace(values=room.values[kept], columns=room.columns[kept])

    def transposed(self, rows: slice) -> Self:
        """These rows, stored by column."""
        first, last, _ = rows.indices(len(self.starts) - 1)
        count, starts = self.starts[last] - self.starts[first], np.zeros(self.width + 2, np.int64)
        out = type(self)(np.empty(count), np.empty(count, np.uint32), starts, last - first)
        _transpose(self, first, last, out)
        return out._replace(starts=starts[:-1])

    def dot(self, w: Floats) -> Floats:
        if w.ndim > 1:
            return self.as_matrix() @ w
        out = np.empty(len(self.starts) - 1)
        _multiply(self, np.ascontiguousarray(w), out)
        return out

    def squared_norms(self) -> Floats:
        norms = np.zeros(len(self.starts) - 1)
        _add_squares(self, norms)
        return norms


NO_ROWS = SparseRows(np.zeros(0), np.zeros(0, np.uint32), np.zeros(0, np.int64), 0)


@compiled
def _copy_rows(source: SparseRows, firsts: Indices, out: SparseRows) -> None:
    for row in range(len(firsts)):
        values, columns = source.values[firsts[row] :], source.columns[firsts[row] :]
        own = slice(out.starts[row], out.starts[row + 1])
        own_values, own_columns = out.values[own], out.columns[own]
        for t in range(len(own_values)):
            own_values[t], own_columns[t] = values[t], columns[t]


@compiled
def _split(source: SparseRows, places: Indices, dense: Floats, out: SparseRows) -> None:
    kept = out.starts[0] = 0
    for row in range(len(dense)):
        for entry in range(source.starts[row], source.starts[row + 1]):
            column, value = source.columns[entry], source.values[entry]
            if places[column] >= 0:
                dense[row, places[column]] = value
            else:
                out.values[kept], out.columns[kept] = value, column
                kept += 1
        out.starts[row + 1] = kept


@vectorised
def _add_squares(rows: SparseRows, out: Floats) -> None:
    for row in range(len(out)):
        values = rows.values[rows.starts[row] : rows.starts[row + 1]]
        out[row] += dot(values, values)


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


@inner
def row_dot(rows: SparseRows, row: int, w: Floats) -> float:
    """In two sums, since one would wait on each addition, and a vector gather is slower still."""
    values, columns, one = rows.values, rows.columns, np.uint64(1)
    entry, last = np.uint64(rows.starts[row]), np.uint64(rows.starts[row + 1])
    even = odd = 0.0
    while entry + one < last:
        even += values[entry] * w[columns[entry]]
        odd += values[entry + one] * w[columns[entry + one]]
        entry += one + one
    return even + odd + (values[entry] * w[columns[entry]] if entry < last else 0.0)


@compiled
def _multiply(rows: SparseRows, w: Floats, out: Floats) -> None:
    for row in range(len(out)):
        out[row] = row_dot(rows, row, w)


@compiled
def add_sparse_rows(total: Floats, matrix: SparseRows, rows: Indices, weights: Floats) -> None:
    """total += weights @ matrix[rows]."""
    for k in range(len(rows)):
        for entry in range(
            np.uint64(matrix.starts[rows[k]]), np.uint64(matrix.starts[rows[k] + 1])
        ):
            total[matrix.columns[entry]] += weights[k] * matrix.values[entry]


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

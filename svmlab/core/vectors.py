"""Vectors prepared for dot products or squared distances by matrix product.

Columns that are mostly filled go to BLAS. The rest of a sparse matrix stays sparse.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self, final

import numpy as np
from scipy import sparse

from svmlab.core.arrays import Floats, Indices, Rows, spread_over
from svmlab.core.compiled import vectorised
from svmlab.core.curves import Curve
from svmlab.core.distances import mend_close_distances
from svmlab.core.errors import UserError
from svmlab.core.loops import dot
from svmlab.core.points import Points
from svmlab.core.recipe import Recipe, padded_by_feature
from svmlab.core.sparse_rows import NO_ROWS, SparseRows, add_products, add_sparse_rows

# A sparse column costs its density squared, a dense one about a seventieth: they meet near here.
DENSE_SHARE = 0.12
# Up to this many entries, sparse input takes the very same path as dense input.
SMALL_ENTRIES = 100_000
CENTRE_SAMPLE, FILL_SAMPLE = 127, 509
# Every partial sum of a squared distance is then under 2^24. Narrower rows gain nothing.
LARGEST_WHOLE, WIDE = 2.0**22, 48
LARGEST_NORM = np.finfo(np.float64).max / 4


@dataclass(frozen=True, eq=False)
class Coordinates:
    """How rows are laid out: which columns are dense (None: all), and where their origin is."""

    n_columns: int
    distances: bool
    dense_columns: Indices | None
    centre: Floats


@final
@dataclass(frozen=True, eq=False)
class Vectors(Points):
    """For distances, `dense` ends in 1 and |x|^2, so that one product gives |x - z|^2.

    If it holds only small `whole` numbers, as one-hot columns do, float32 multiplies it exactly.
    """

    coordinates: Coordinates
    dense: Floats
    rest: SparseRows | None
    squared_norms: Floats
    whole: bool

    @classmethod
    def of(
        cls, X: Rows, *, distances: bool, centred: bool, dense_share: float = DENSE_SHARE
    ) -> Self:
        """Sparse input is CSR, with no repeated entries."""
        n_rows, n_columns = X.shape
        columns = None
        if sparse.issparse(X) and n_rows * n_columns > SMALL_ENTRIES:
            some = spread_over(n_rows, FILL_SAMPLE)
            filled = np.bincount(SparseRows.of(X).take(some).columns)
            columns = np.flatnonzero(filled > dense_share * len(some))
        values, rest = _split(X, columns)
        # A median, which outliers cannot drag away. It is one of the values, so whole numbers
        # stay whole.
        sample = values[spread_over(n_rows, CENTRE_SAMPLE)]
        centre = np.sort(sample, axis=0)[len(sample) // 2] * centred
        return cls._placed(Coordinates(n_columns, distances, columns, centre), values, rest)

    @classmethod
    def _placed(cls, coordinates: Coordinates, values: Floats, rest: SparseRows | None) -> Self:
        dense = np.empty((len(values), values.shape[1] + 2 * coordinates.distances))
        norms = np.zeros(len(values)) if rest is None else rest.squared_norms()
        values = np.require(values, float, ["C", "W"])
        largest, fractions = _centre(values, coordinates.centre, dense, norms)
        if not largest < LARGEST_NORM:
            raise UserError("X is so large that its squares overflow. Scale it first.")
        whole = rest is None and not fractions and largest < LARGEST_WHOLE
        return cls(coordinates, dense, rest, norms, whole)

    def __len__(self) -> int:
        return len(self.dense)

    def take(self, rows: Indices | slice) -> Self:
        if isinstance(rows, slice) and rows == slice(0, len(self)):
            return self
        rest = None if self.rest is None else self.rest.take(rows)
        norms = self.squared_norms[rows]
        return type(self)(self.coordinates, self.dense[rows], rest, norms, self.whole)

    def place(self, X: Rows) -> Self:
        if X.shape[1:] != ((width := self.coordinates.n_columns),):
            raise UserError(f"These rows need {width} features each, and have the shape {X.shape}.")
        return self._placed(self.coordinates, *_split(X, self.coordinates.dense_columns))

    def base(self, others: Self, columns: slice) -> Floats:
        if self.whole and others.whole and min(self.width, len(self)) >= WIDE:
            return self._exact_single.base(others._exact_single, columns).astype(float)
        right = others.dense[columns]
        out = self._left @ right.T
        distances, first = self.coordinates.distances, columns.start or 0
        if self.rest is not None:
            add_products(out, self._factor, self.rest, others._by_column(columns))
        if distances and out.dtype == np.float64:
            rests = self.rest or NO_ROWS, others.rest or NO_ROWS
            mend_close_distances(out, self.dense, right, *rests, first)
        return out

    def diagonal(self) -> Floats:
        return self.squared_norms * (not self.coordinates.distances)

    @property
    def width(self) -> int:
        return self.dense.shape[1]

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.dense.dtype

    @property
    def has_fixed_tiles(self) -> bool:
        return self.rest is not None

    @property
    def tile_width(self) -> int:
        if self.rest is None:
            return 512
        # Each sparse tile costs a look-up for every entry of a row, and an index of every column.
        return max(2048, len(self) * self.rest.width // (4 * len(self.rest.values) + 1))

    def single(self) -> Self:
        with np.errstate(over="ignore"):
            return replace(self, dense=self.dense.astype(np.float32), whole=False)

    def recipe(self, curve: Curve) -> Recipe:
        if self.dtype != np.float32:
            return super().recipe(curve)
        dense = curve, self._left, padded_by_feature(self.dense)
        if self.rest is None:
            return Recipe(*dense)
        return Recipe(*dense, self._factor, self.rest, self.rest.transposed(slice(None)))

    def probes(self, count: int) -> Indices:
        """Half are the longest vectors, where both values and rounding errors peak."""
        if len(self) <= count:
            return np.arange(len(self))
        longest = np.argpartition(self.squared_norms, -(count // 2))[-(count // 2) :]
        return np.union1d(longest, spread_over(len(self), count // 2))

    def displacement(self) -> Floats:
        if self.coordinates.distances:
            return super().displacement()
        return self.dense @ self.coordinates.centre

    def __reduce__(self) -> tuple[type, tuple[object, ...]]:
        return type(self), (self.coordinates, self.dense, self.rest, self.squared_norms, self.whole)

    def combination(self, coefficients: Floats) -> Floats:
        if self.rest is None:
            return self.dense.T @ coefficients
        if coefficients.ndim == 1:
            w, used = np.zeros(self.rest.width), np.flatnonzero(coefficients)
            add_sparse_rows(w, self.rest, used, coefficients[used])
        else:
            w = self.rest.as_matrix().T @ coefficients
        w[self.coordinates.dense_columns] = self.dense.T @ coefficients
        return w

    def dot(self, w: Floats) -> Floats:
        if self.rest is None:
            return self.dense @ w
        return self.dense @ w[self.coordinates.dense_columns] + self.rest.dot(w)

    @cached_property
    def _exact_single(self) -> Self:
        return self.single()

    @property
    def _factor(self) -> float:
        return -2.0 if self.coordinates.distances else 1.0

    @cached_property
    def _left(self) -> Floats:
        if not self.coordinates.distances:
            return self.dense
        left = -2 * self.dense
        left[:, -2], left[:, -1] = self.dense[:, -1], 1
        return left

    def _by_column(self, rows: slice) -> SparseRows:
        assert self.rest is not None
        if (key := (rows.start, rows.stop)) not in self._transposed:
            self._transposed[key] = self.rest.transposed(rows)
        return self._transposed[key]

    @cached_property
    def _transposed(self) -> dict[tuple[int, int], SparseRows]:
        return {}


def _split(X: Rows, dense_columns: Indices | None) -> tuple[Floats, SparseRows | None]:
    """The dense columns as an array, and a sparse copy of X without them."""
    if dense_columns is None:
        return (X.toarray() if sparse.issparse(X) else X), None
    dense = np.zeros((X.shape[0], len(dense_columns)))
    return dense, SparseRows.of(X if sparse.issparse(X) else sparse.csr_array(X)).split(
        dense_columns, dense
    )


@vectorised
def _centre(values: Floats, centre: Floats, out: Floats, norms: Floats) -> tuple[float, int]:
    """Fill `out` with the centred rows, and add their squares to `norms`.

    Returns the largest norm, and how many entries are not whole numbers.
    """
    largest, fractions = 0.0, 0
    for row in range(len(out)):
        source, target = values[row], out[row]
        for k in range(len(centre)):
            target[k] = source[k] - centre[k]
            fractions += target[k] != np.floor(target[k])
        norms[row] += dot(target[: len(centre)], target)
        largest = max(largest, norms[row])
        if len(target) > len(centre):
            target[-2], target[-1] = 1.0, norms[row]
    return largest, fractions

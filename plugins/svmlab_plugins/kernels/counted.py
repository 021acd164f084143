"""Rows as sparse counts of what they hold, so that K is a matrix product."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self, final

import numpy as np
import pandas as pd
from scipy import sparse

from svmlab.core.arrays import Floats, Indices, Rows
from svmlab.core.points import Points
from svmlab.core.vectors import Vectors
from svmlab_plugins.kernels.normalised import unit_scales


class Bags(NamedTuple):
    """Row i holds the entries from starts[i] to starts[i + 1]. The values of equal keys add up."""

    keys: Indices
    values: Floats
    starts: Indices


@final
@dataclass(frozen=True, eq=False)
class Counted(Points):
    """`vectors` have a column for each key of `vocabulary`, and a last one that is all zero.

    A new row's other keys match nothing, and count only in its own K(x, x).
    """

    count: Callable[[Rows], Bags]
    normalise: bool
    rows: Rows
    vocabulary: Indices
    vectors: Vectors
    own_values: Floats

    @classmethod
    def of(cls, count: Callable[[Rows], Bags], normalise: bool, rows: Rows) -> Self:
        keys, matrix, own_values = _tabulated(count(rows), normalise)
        vectors = Vectors.of(matrix, distances=False, centred=False)
        return cls(count, normalise, rows, keys, vectors, own_values)

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, rows: Indices | slice) -> Self:
        vectors, own_values = self.vectors.take(rows), self.own_values[rows]
        return replace(self, rows=self.rows[rows], vectors=vectors, own_values=own_values)

    def place(self, X: Rows) -> Self:
        keys, matrix, own_values = _tabulated(self.count(X), self.normalise)
        columns, size = np.searchsorted(self.vocabulary, keys), len(self.vocabulary)
        known = columns < size
        known[known] = self.vocabulary[columns[known]] == keys[known]
        columns[~known] = size
        entries = matrix.data * known[matrix.indices], columns[matrix.indices], matrix.indptr
        vectors = self.vectors.place(sparse.csr_array(entries, (len(X), size + 1)))
        return replace(self, rows=X, vectors=vectors, own_values=own_values)

    def base(self, others: Self, columns: slice) -> Floats:
        return self.vectors.base(others.vectors, columns)

    def diagonal(self) -> Floats:
        return self.own_values.copy()

    @property
    def width(self) -> int:
        return self.vectors.width

    @property
    def tile_width(self) -> int:
        return self.vectors.tile_width

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.vectors.dtype

    def single(self) -> Self:
        return replace(self, vectors=self.vectors.single())

    def __reduce__(self) -> tuple[Any, ...]:
        """Count again, so that a pickle holds nothing of rows that were not taken."""
        return self.of, (self.count, self.normalise, self.rows)


def _tabulated(bags: Bags, normalise: bool) -> tuple[Indices, Any, Floats]:
    """The distinct keys in order, a matrix with a column for each, and its rows' squared norms."""
    # By hashing: np.unique would sort every entry, which takes ten times as long.
    columns, keys = pd.factorize(bags.keys, sort=True)
    n_rows = len(bags.starts) - 1
    matrix = sparse.csr_array((bags.values, columns, bags.starts), (n_rows, len(keys) + 1))
    matrix.sum_duplicates()
    owners = np.repeat(np.arange(n_rows), np.diff(matrix.indptr))
    squared_norms = np.bincount(owners, matrix.data**2, n_rows).astype(float)
    if not normalise:
        return keys, matrix, squared_norms
    matrix.data *= unit_scales(squared_norms)[owners]
    return keys, matrix, np.sign(squared_norms)

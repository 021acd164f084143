"""Vectors for a base matrix that no matrix product gives: a sum or a product over features."""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
from scipy import sparse

from svmlab.core.arrays import Floats, Indices, Rows
from svmlab.core.points import Points
from svmlab.core.sparse_rows import SparseRows

# A sparse pair of rows costs its density squared, in steps some twenty times as slow.
DENSE_SHARE = 0.2
# This many columns of a result stay in the first cache while every feature passes.
RUN = 256


@dataclass(frozen=True, eq=False)
class Featurewise(Points):
    """The rows times `scale`, as an array or, if they are mostly zeros, sparse."""

    scale: float
    values: Any

    @classmethod
    def of(cls, X: Rows, scale: float = 1.0) -> Self:
        thin = sparse.issparse(X) and X.nnz < DENSE_SHARE * X.shape[0] * X.shape[1]
        return cls(scale, _stored(X, scale, thin))

    @abstractmethod
    def dense_base(self, by_feature: Floats) -> Floats:
        """The base against other points, which come a feature to a line."""

    @abstractmethod
    def sparse_base(self, by_feature: SparseRows) -> Floats:
        """The same, where both are sparse."""

    def __len__(self) -> int:
        return len(self.values.starts) - 1 if self.thin else len(self.values)

    def take(self, rows: Indices | slice) -> Self:
        values = self.values.take(rows) if self.thin else np.ascontiguousarray(self.values[rows])
        return replace(self, values=values)

    def place(self, X: Rows) -> Self:
        return replace(self, values=_stored(X, self.scale, self.thin))

    def base(self, others: Self, columns: slice) -> Floats:
        by_feature = others._by_feature(columns)
        return self.sparse_base(by_feature) if self.thin else self.dense_base(by_feature)

    @property
    def thin(self) -> bool:
        return isinstance(self.values, SparseRows)

    @property
    def width(self) -> int:
        return 1 if self.thin else self.values.shape[1]

    @property
    def tile_width(self) -> int:
        return 4096 if self.thin else 512

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.scale, self.values)

    def _by_feature(self, rows: slice) -> Any:
        if (key := (rows.start, rows.stop)) not in self._transposed:
            values = self.values
            self._transposed[key] = values.transposed(rows) if self.thin else values[rows].T.copy()
        return self._transposed[key]

    @cached_property
    def _transposed(self) -> dict[tuple[int, int], Any]:
        return {}


def _stored(X: Rows, scale: float, thin: bool) -> Any:
    if thin:
        return SparseRows.of(sparse.csr_array(X) * scale)
    return np.multiply(X.toarray() if sparse.issparse(X) else X, scale, order="C")

"""Rows prepared for one family of kernels, so that its base matrix comes in blocks."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self, final

import numpy as np
from scipy import sparse

from svmlab.core.arrays import Floats, Indices, Rows, spread_over, tiles
from svmlab.core.curves import Curve
from svmlab.core.errors import UserError
from svmlab.core.loops import gather
from svmlab.core.recipe import NO_RECIPE, Recipe


class Points(ABC):
    """A private copy of some rows, in the coordinates that suit the kernel."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Indices | slice) -> Self:
        """Some of these points."""

    @abstractmethod
    def place(self, X: Rows) -> Self:
        """New rows, in the same coordinates."""

    @abstractmethod
    def base(self, others: Self, columns: slice) -> Floats:
        """The base matrix between these points and others[columns], as a new array."""

    def matrix(self) -> Floats | None:
        """The kernel's whole matrix on these points, if they hold it already."""
        return None

    def diagonal(self) -> Floats:
        """The base between each point and itself, as a new array."""
        parts = [self.take(rows) for rows in tiles(len(self), 32)]
        return np.concatenate([part.base(part, slice(None)).diagonal() for part in parts])

    @property
    def width(self) -> int:
        """About how many numbers a point holds."""
        return 1

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(np.float64)

    @property
    def has_fixed_tiles(self) -> bool:
        """Whether work is kept for each tile of columns, so that its width must not vary."""
        return True

    @property
    def tile_width(self) -> int:
        """How many of these points suit the columns of one tile."""
        return 512

    def combination(self, coefficients: Floats) -> Floats:
        """w, for each column of coefficients, where the points are vectors."""
        raise NotImplementedError

    def dot(self, w: Floats) -> Floats:
        """Each point's dot product with each column of w, where the points are vectors."""
        raise NotImplementedError

    def single(self) -> Self | None:
        """These points in float32, if that makes `base` faster."""
        return None

    def recipe(self, curve: Curve) -> Recipe:
        """How compiled code can work out the rows of curve(base) on these points, if it can."""
        return NO_RECIPE

    def probes(self, count: int) -> Indices:
        """Rows on which to sample a kernel's size and its rounding error."""
        return spread_over(len(self), count)

    def displacement(self) -> Floats:
        """What each point's coefficient takes from the bias, back in the user's coordinates."""
        return np.zeros(len(self))


@final
@dataclass(frozen=True, eq=False)
class Listed(Points):
    """Rows for a kernel that computes whole blocks itself. Its base matrix is its own matrix."""

    rows: Rows
    block: Callable[[Rows, Rows], Floats]

    def __len__(self) -> int:
        return self.rows.shape[0]

    def take(self, rows: Indices | slice) -> Self:
        return replace(self, rows=self.rows[rows])

    def place(self, X: Rows) -> Self:
        return replace(self, rows=X)

    def base(self, others: Self, columns: slice) -> Floats:
        right = others.rows[columns]
        return checked_block(self.block(self.rows, right), len(self), right.shape[0])


@final
@dataclass(frozen=True, eq=False)
class Tabulated(Points):
    """Rows of a precomputed kernel matrix. Point i is row `positions[i]`, and that column too."""

    table: Floats
    positions: Indices

    def __len__(self) -> int:
        return len(self.positions)

    def take(self, rows: Indices | slice) -> Self:
        return replace(self, positions=self.positions[rows])

    def place(self, X: Rows) -> Self:
        return replace(self, table=X, positions=np.arange(len(X)))

    def base(self, others: Self, columns: slice) -> Floats:
        out = np.empty((len(self), len(others.positions[columns])))
        gather(self.table, self.positions, others.positions[columns], out)
        return out

    def matrix(self) -> Floats | None:
        is_whole = np.array_equal(self.positions, np.arange(self.table.shape[1]))
        # The solver is compiled for one kind of array.
        return self.table if is_whole and self.table.flags.carray else None


def checked_block(values: Rows, n_rows: int, n_columns: int) -> Floats:
    """What a user's kernel returned, as a float64 array, if it can be a block of this shape."""
    block = np.array(values.toarray() if sparse.issparse(values) else values, float, order="C")
    if block.shape != (n_rows, n_columns):
        raise UserError(
            f"The kernel returned shape {block.shape} for {n_rows} and {n_columns} rows. "
            "It must return one value for each pair of rows."
        )
    if not np.isfinite(block).all():
        raise UserError("The kernel returned values that are not finite (NaN or overflow).")
    return block

"""Some rows of a kernel matrix with room for all of them. Each is computed at first use."""

from typing import TYPE_CHECKING, final

import numpy as np

from svmlab.core.arrays import Flags, Floats, Indices
from svmlab.core.blocks import kernel_matrix
from svmlab.core.gram import Gram
from svmlab.core.held import HeldRows
from svmlab.core.loops import add_rows
from svmlab.core.recipe import NO_RECIPE, STEP

if TYPE_CHECKING:
    from svmlab.core.streaming_gram import StreamingGram


@final
class FillingGram(Gram):
    """K[rows][:, rows] of a streaming matrix, in its precision.

    If `unaided`, the solver computes its own rows from a Recipe, where the kernel has one. That
    spares it the interpreter's lock, but forgoes other threads and the source's cache.
    """

    def __init__(self, source: "StreamingGram", rows: Indices, room: Floats, unaided: bool) -> None:
        self._source, self._rows = source, rows
        self.size = size = len(rows)
        self.budget, self.positive_semidefinite = source.budget, source.positive_semidefinite
        self.magnitude, self.spread = source.magnitude, source.spread
        self.entry_error, self.lengths = source.entry_error, source.lengths[rows]
        self._points, curve = source.working.take(rows), source.kernel.curve()
        values = room.view(self._points.dtype)
        self._matrix = values[: min(size + STEP, len(values) // size) * size].reshape(-1, size)
        unaided &= len(self._matrix) == size + STEP
        recipe = self._points.recipe(curve) if curve and unaided else NO_RECIPE
        self.held: HeldRows = HeldRows.empty(self._matrix, recipe)

    def hold(self, rows: Indices) -> None:
        matrix, slots, diagonal = self._matrix, self.held.slots, self.held.diagonal
        rows = np.flatnonzero((np.bincount(rows, minlength=self.size) > 0) & (slots < 0))
        first = int(self.held.n_held[0])
        out = matrix[first : first + len(rows)]
        cached = self._source.copy_cached(self._rows[rows], self._rows, out)
        new = rows[~cached]
        if len(new):
            kernel_matrix(
                self._source.kernel, self._points.take(new), self._points, out[-len(new) :]
            )
        slots[np.concatenate([rows[cached], new])] = first + np.arange(len(rows))
        diagonal[rows] = matrix[slots[rows], rows]
        self.held.n_held[0] += len(rows)

    def values(self, rows: Indices, columns: Indices) -> Floats:
        return self._source.values(self._rows[rows], self._rows[columns])

    def product(self, at: Indices, rows: Indices, coefficients: Floats) -> Floats:
        return self._source.product(self._rows[at], self._rows[rows], coefficients)

    def add_rows(
        self, total: Floats, rows: Indices, change: Floats, again: Flags | None = None
    ) -> None:
        self.hold(rows)
        add_rows(total, self._matrix, self.held.slots[rows], change, 0, self.size)

    def exact(self) -> Gram:
        return self._source.exact().subset(self._rows) if self.entry_error else self

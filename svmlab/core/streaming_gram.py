"""Kernel matrices that are never whole: rows are computed when a solver needs them."""

from dataclasses import replace
from functools import cached_property
from typing import final

import numpy as np

from svmlab.core.arrays import Flags, Floats, Indices, tiles
from svmlab.core.blocks import kernel_matrix, kernel_product, kernel_tile, tile_shape
from svmlab.core.gram import Gram, WholeGram, row_lengths
from svmlab.core.held import HeldRows
from svmlab.core.kernel import Kernel
from svmlab.core.loops import add_rows, gather
from svmlab.core.points import Points
from svmlab.core.precision import Sample, sample_kernel
from svmlab.core.problem import DualProblem
from svmlab.core.recipe import NO_RECIPE, STEP
from svmlab.core.row_cache import RowCache
from svmlab.core.workers import checkpoint, parallel_map

# Up to this many rows, the whole matrix costs less than asking for rows a round at a time.
WHOLE_ROWS = 600
# Beyond this many, passes over whole rows cost more than solving on a subset at a time.
FILLED_ROWS = 3000
# Up to this many features, float32 computes an entry sooner than memory can deliver a cached one.
CHEAP_WIDTH = 128


def make_gram(kernel: Kernel, points: Points, budget: int) -> Gram:
    """The Gram for one fit."""
    matrix = points.matrix()
    if matrix is None and len(points) <= WHOLE_ROWS:
        matrix = kernel_matrix(kernel, points, points)
    if matrix is not None:
        return WholeGram(matrix, kernel.positive_semidefinite, budget)
    return StreamingGram(kernel, points, budget, sample_kernel(kernel, points))


@final
class StreamingGram(Gram):
    """Streams rows through the processor's cache, in float32 where the sample allows it.

    Three eighths of the budget cache rows that will move again. As much is left for a subset.
    """

    def __init__(self, kernel: Kernel, points: Points, budget: int, sample: Sample) -> None:
        self.kernel, self.points, self.budget, self._sample = kernel, points, budget, sample
        self.size = len(points)
        self.positive_semidefinite = kernel.positive_semidefinite
        self.magnitude, self.spread, self.entry_error = sample
        self.vectors = points if kernel.is_dot_product else None
        self._cache: RowCache | None = None

    def values(self, rows: Indices, columns: Indices) -> Floats:
        return kernel_matrix(self.kernel, self.points.take(rows), self.points.take(columns))

    def product(self, at: Indices, rows: Indices, coefficients: Floats) -> Floats:
        left, right = self.points.take(at), self.points.take(rows)
        return kernel_product(self.kernel, left, right, coefficients)

    def add_rows(
        self, total: Floats, rows: Indices, change: Floats, again: Flags | None = None
    ) -> None:
        if self.kernel.is_dot_product:
            total += kernel_product(
                self.kernel, self.points, self.points, np.bincount(rows, change, self.size)
            )
            return
        # Regression has two variables a row.
        distinct, repeats = np.unique(rows, return_inverse=True)
        change = np.bincount(repeats, change)
        wanted = np.ones(len(distinct), bool) if again is None else np.bincount(repeats, again) > 0
        cache = self._cache = self._cache or RowCache(
            self.size, self.working.dtype, self.budget * 3 // 8
        )
        held, held_slots = cache.find(distinct)
        new = np.flatnonzero(~held)
        new = new[np.argsort(~wanted[new], kind="stable")]
        slots = cache.admit(distinct[new[wanted[new]]])
        height, width = tile_shape(self.working)
        batches = [
            (self.working.take(distinct[new[batch]]), change[new[batch]], slots[batch])
            for batch in tiles(len(new), height)
        ]
        held_change, in_order = change[held], np.arange(height)

        def update(columns: slice) -> None:
            add_rows(total, cache.values, held_slots, held_change, columns.start, columns.stop)
            part = total[columns]
            for points, weights, places in batches:
                checkpoint()
                tile = kernel_tile(self.kernel, points, self.working, columns)
                add_rows(part, tile, in_order[: len(tile)], weights, 0, len(part))
                cache.values[places, columns] = tile[: len(places)]

        parallel_map(update, tiles(self.size, width))

    def exact(self) -> "StreamingGram":
        if not self.entry_error:
            return self
        self._cache = None
        sample = self._sample._replace(entry_error=0.0)
        return StreamingGram(self.kernel, self.points, self.budget, sample)

    def focus(self, problem: DualProblem, budget: int) -> tuple[DualProblem, Gram]:
        used = np.bincount(problem.rows, minlength=self.size) > 0
        rows, problem = (
            np.flatnonzero(used),
            replace(problem, rows=(np.cumsum(used) - 1)[problem.rows]),
        )
        if len(rows) <= WHOLE_ROWS or (len(rows) <= FILLED_ROWS and 11 * len(rows) ** 2 <= budget):
            return problem, FillingGram(self, rows, np.empty(len(rows) ** 2), len(rows) < self.size)
        points = self.points if len(rows) == self.size else self.points.take(rows)
        return problem, StreamingGram(self.kernel, points, budget, self._sample)

    def subset(self, rows: Indices, room: Floats | None = None) -> Gram:
        return FillingGram(self, rows, np.empty(len(rows) ** 2) if room is None else room)

    def copy_cached(self, rows: Indices, columns: Indices, out: Floats) -> Flags:
        """Start `out` with those of these rows that are cached, and say which they are."""
        if self._cache is None or (self.entry_error and self.points.width <= CHEAP_WIDTH):
            return np.zeros(len(rows), bool)
        held, slots = self._cache.find(rows)
        values = self._cache.values
        parallel_map(
            lambda some: gather(values, slots[some], columns, out[some]), tiles(len(slots), 64)
        )
        return held

    @cached_property
    def lengths(self) -> Floats:  # type: ignore[override]
        diagonal = self.points.diagonal()[None]
        self.kernel.write(diagonal, diagonal)
        return row_lengths(diagonal[0], self.magnitude, self.positive_semidefinite)

    @cached_property
    def working(self) -> Points:
        single = self.points.single() if self.entry_error else None
        return self.points if single is None else single


@final
class FillingGram(Gram):
    """A subset of a streaming matrix, with room for every row. Each is computed at first use."""

    def __init__(
        self, source: StreamingGram, rows: Indices, room: Floats, alone: bool = False
    ) -> None:
        self._source, self._rows, self._room = source, rows, room
        self.size = size = len(rows)
        self.budget, self.positive_semidefinite = source.budget, source.positive_semidefinite
        self.magnitude, self.spread = source.magnitude, source.spread
        self.entry_error, self.lengths = source.entry_error, source.lengths[rows]
        self._points = source.working.take(rows)
        values = room.view(self._points.dtype)
        self._matrix = values[: min(size + STEP, len(values) // size) * size].reshape(-1, size)
        curve, roomy = source.kernel.curve(), len(self._matrix) == size + STEP
        unaided = curve and roomy and (alone or self._points.width <= CHEAP_WIDTH)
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
        return self._source.exact().subset(self._rows, self._room) if self.entry_error else self

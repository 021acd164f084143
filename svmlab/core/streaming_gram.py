"""Kernel matrices that are never whole: rows are computed when a solver needs them."""

import math
from dataclasses import replace
from functools import cached_property
from typing import Any, final

import numpy as np

from svmlab.core.arrays import Flags, Floats, Indices, tiles
from svmlab.core.blocks import kernel_matrix, kernel_product, tile_shape
from svmlab.core.compiled import compiled
from svmlab.core.curves import UNCHANGED, Curve, apply_curve, constants
from svmlab.core.filling_gram import FillingGram
from svmlab.core.gram import Gram, WholeGram, row_lengths
from svmlab.core.kernel import Kernel
from svmlab.core.loops import add_rows, gather
from svmlab.core.points import Points
from svmlab.core.precision import Sample, sample_kernel
from svmlab.core.problem import DualProblem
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
    sample = sample_kernel(kernel, points, try_single=not kernel.is_dot_product)
    return StreamingGram(kernel, points, budget, sample)


def most_filled_rows(budget: int) -> int:
    """The largest part that has room for its whole matrix, and the solver's blocks beside it."""
    return max(WHOLE_ROWS, min(FILLED_ROWS, math.isqrt(budget // 11)))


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
        height, width = tile_shape(self.working, len(new) + len(held_slots) // 2)
        batches = [
            (self.working.take(distinct[new[batch]]), change[new[batch]], slots[batch])
            for batch in tiles(len(new), height)
        ]
        held_change, curve, four = change[held], self.kernel.curve(), np.arange(4)

        def update(columns: slice) -> None:
            add_rows(total, cache.values, held_slots, held_change, columns.start, columns.stop)
            for points, weights, places in batches:
                checkpoint()
                tile = points.base(self.working, columns)
                if curve is None:
                    self.kernel.write(tile, tile)
                _absorb(
                    curve or UNCHANGED,
                    constants(tile),
                    tile,
                    weights,
                    total,
                    cache.values,
                    places,
                    four,
                    columns.start,
                )

        parallel_map(update, tiles(self.size, width))

    def exact(self) -> "StreamingGram":
        if not self.entry_error:
            return self
        self._cache = None
        return self._like(self.points, self.budget, self._sample._replace(entry_error=0.0))

    def part(self, rows: Indices, budget: int) -> Gram:
        is_all = np.array_equal(rows, np.arange(self.size))
        if len(rows) > most_filled_rows(budget):
            return self._like(
                self.points if is_all else self.points.take(rows), budget, self._sample
            )
        # Threads share out the parts, so each computes its own rows.
        source = self._for_parts
        return FillingGram(source, rows, np.empty(len(rows) ** 2), not is_all or source._is_cheap)

    def focus(self, problem: DualProblem, budget: int) -> tuple[DualProblem, Gram]:
        used = np.bincount(problem.rows, minlength=self.size) > 0
        own = replace(problem, rows=(np.cumsum(used) - 1)[problem.rows])
        return own, self.part(np.flatnonzero(used), budget)

    def subset(self, rows: Indices, room: Floats | None = None) -> Gram:
        room = np.empty(len(rows) ** 2) if room is None else room
        return FillingGram(self, rows, room, unaided=self._is_cheap)

    def copy_cached(self, rows: Indices, columns: Indices, out: Floats) -> Flags:
        """Start `out` with those of these rows that are cached, and say which they are."""
        if self._cache is None or self._is_cheap:
            return np.zeros(len(rows), bool)
        held, slots = self._cache.find(rows)
        values = self._cache.values
        parallel_map(
            lambda some: gather(values, slots[some], columns, out[some]), tiles(len(slots), 64)
        )
        return held

    def _like(self, points: Points, budget: int, sample: Sample) -> "StreamingGram":
        gram = StreamingGram(self.kernel, points, budget, sample)
        gram.positive_semidefinite = self.positive_semidefinite
        return gram

    @cached_property
    def _for_parts(self) -> "StreamingGram":
        """Plain dot products need no rows while there is w, so only parts try float32 on them."""
        if not self.kernel.is_dot_product:
            return self
        return self._like(self.points, self.budget, sample_kernel(self.kernel, self.points))

    @property
    def _is_cheap(self) -> bool:
        return self.entry_error > 0 and self.points.width <= CHEAP_WIDTH

    @cached_property
    def lengths(self) -> Floats:  # type: ignore[override]
        diagonal = self.points.diagonal()[None]
        self.kernel.write(diagonal, diagonal)
        return row_lengths(diagonal[0], self.magnitude, self.positive_semidefinite)

    @cached_property
    def working(self) -> Points:
        single = self.points.single() if self.entry_error else None
        return self.points if single is None else single


@compiled
def _absorb(
    curve: Curve,
    numbers: Any,
    tile: Floats,
    weights: Floats,
    total: Floats,
    cache: Floats,
    places: Indices,
    four: Indices,
    start: int,
) -> None:
    """Finish a tile, add its weighted rows to `total`, and cache the first few, all in one pass."""
    width = tile.shape[1]
    for first in range(0, len(tile), len(four)):
        some = tile[first : first + len(four)]
        apply_curve(curve, some, some, numbers)
        add_rows(total[start:], some, four[: len(some)], weights[first:], 0, width)
        for u in range(min(len(some), len(places) - first)):
            source, target = some[u], cache[places[first + u]][start:]
            for t in range(width):
                target[t] = source[t]
